/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finding gprof's text reports, and pairing their tables.  */

#include "base/content.h"
#include "input/input.h"
#include "input/report_table.h"

enum
{
  /* A table takes about as much memory as this many rows.  */
  RECORDS_PER_TABLE = 32
};

/* What web pages make of the characters in a report.  */
static const struct
{
  const char *escaped;
  char plain;
} escapes[] = { { "&lt;", '<' },    { "&gt;", '>' },   { "&amp;", '&' },
                { "&quot;", '"' },  { "&#39;", '\'' }, { "&nbsp;", ' ' },
                { "&#x27;", '\'' }, { "&#160;", ' ' }, { "\xc2\xa0", ' ' } };

/* Remove the first character from TEXT, and return it unescaped.  */
static char
take_character (struct text_range *text)
{
  for (size_t i = 0; i < ARRAY_SIZE (escapes); i++)
    if (range_has_prefix (*text, escapes[i].escaped))
      {
        text->start += strlen (escapes[i].escaped);
        return escapes[i].plain;
      }
  return *text->start++;
}

/* Names in C++ are full of "&", so an entity is found by its semicolon.  */
static bool
may_have_escapes (struct text_range text)
{
  for (struct text_range rest = text; (rest.start = range_find (rest, ";"));
       rest.start++)
    {
      size_t reach
          = min_u64 ((size_t)(rest.start - text.start), strlen ("&quot"));
      if (memchr (rest.start - reach, '&', reach))
        return true;
    }
  return range_find (text, "\xc2\xa0") != NULL;
}

/* Like text_decode, and undo the escapes.  */
static struct text_range
text_of (struct cursor file, struct bytebuf *copy)
{
  file = text_decode (file, copy);
  struct text_range text
      = { (const char *)file.data, (const char *)file.data + file.size };
  if (!may_have_escapes (text))
    return text;
  char *start
      = (char *)(copy->size ? copy->data : bytebuf_extend (copy, file.size));
  char *end = start;
  while (range_length (text))
    *end++ = take_character (&text);
  return (struct text_range){ start, end };
}

/* A report without rows has only its title to show what it is.  */
static bool
starts_with_title (struct text_range text)
{
  struct line_scanner in = line_scanner_over (text);
  struct text_range line;
  return line_scanner_next (&in, &line)
         && (range_has_prefix (line, "Flat profile:")
             || (range_has_prefix (line, "Call graph")
                 && range_find ((struct text_range){ text.start, line.start },
                                "\t")));
}

bool
report_may_follow (const unsigned char *start, size_t size)
{
  return size
         && (text_is_utf16 ((struct cursor){ .data = start, .size = size })
             || !memchr (start, '\0', min_u64 (size, REPORT_PEEK_SIZE)));
}

bool
report_is_in (const unsigned char *start, size_t size)
{
  if (!report_may_follow (start, size))
    return false;
  CLEANUP (bytebuf_deinit) struct bytebuf copy = { 0 };
  struct text_range text
      = text_of ((struct cursor){ .data = start, .size = size }, &copy);
  struct line_scanner in = line_scanner_over (text);
  return starts_with_title (text)
         || report_table_find (&(struct report_table){ 0 }, &in);
}

bool
report_is_file (const char *path)
{
  CLEANUP (bytebuf_deinit) struct bytebuf head = { 0 };
  CLEANUP (bytebuf_deinit) struct bytebuf text = { 0 };
  return content_peek (path, REPORT_PEEK_SIZE, &head)
         && report_may_follow (head.data, head.size)
         && content_peek (path, REPORT_REACH, &text)
         && report_is_in (text.data, text.size);
}

/* The tables that have been read, but are not yet in a recording.  */
struct pending_report
{
  struct report_table flat, graph;
  text_list warnings;
  const char *text_end;
};

static void
pending_report_deinit (struct pending_report *pending)
{
  report_table_deinit (&pending->flat);
  report_table_deinit (&pending->graph);
  text_list_deinit (&pending->warnings);
  pending->warnings = (text_list){ 0 };
}

/* People often paste only the top of a flat profile.  Low percentages alone do
   not prove that, as they also lack the time that gprof gave to no function.
   If the text ends in the last row, that name may be incomplete.  */
static void
note_partial_flat (struct pending_report *pending)
{
  struct report_table *flat = &pending->flat;
  double percent = 0, rounding = 0;
  VECTOR_FOR_EACH (row, &flat->rows)
    {
      percent += row->percent;
      rounding += row->percent_rounding;
    }
  if (pending->graph.rows.count || flat->cut || flat->is_explained
      || percent + rounding >= LEAST_WHOLE_PERCENT
      || VECTOR_LAST (&flat->rows)->percent == 0)
    return;
  if (VECTOR_LAST (&flat->rows)->name.text.end == pending->text_end)
    flat->cut = xasprintf ("the report is cut short at line %zu, after %.0f%% "
                           "of the flat profile's time",
                           flat->last_line, percent);
  else
    text_list_add (&pending->warnings,
                   "The flat profile ends at line %zu with only %.0f%% of the "
                   "time. It may be cut short.",
                   flat->last_line, percent);
}

static void
add_recording (struct pending_report *pending, struct reading *reading)
{
  struct report_table *flat = &pending->flat, *graph = &pending->graph;
  if (!flat->rows.count && !graph->rows.count)
    return;
  note_partial_flat (pending);
  const char *cut = flat->rows.count ? flat->cut : graph->cut;
  struct recording *recording
      = reading_begin (reading, "report", &(struct cursor){ 0 });
  recording->report
      = (struct text_report){ .has_flat_profile = flat->rows.count > 0,
                              .has_call_graph = graph->rows.count > 0,
                              .cut = cut ? xstrdup (cut) : NULL };
  recording->process = xasprintf (
      "line %zu", min_u64 (flat->first_line - 1, graph->first_line - 1) + 1);
  text_list_extend (&recording->warnings, &pending->warnings);
  report_record (flat, graph, reading->hints.rate, recording);
  pending_report_deinit (pending);
}

/* Move TABLE into PENDING.  It joins the table before it if that is of the
   other kind, and their figures agree.  Otherwise it starts a report.  */
static void
add_table (struct pending_report *pending, struct report_table *table,
           struct reading *reading)
{
  struct report_table *own = table->is_flat ? &pending->flat : &pending->graph;
  struct report_table *flat = table->is_flat ? table : &pending->flat;
  struct report_table *graph = table->is_flat ? &pending->graph : table;
  enum table_relation relation
      = !own->rows.count && flat->rows.count && graph->rows.count
            ? report_compare (flat, graph, &pending->warnings)
            : TWO_REPORTS;
  if (relation == GRAPH_IS_PARTIAL)
    {
      text_list_add (&pending->warnings,
                     "Only the flat profile is converted, because the call "
                     "graph is incomplete: %s.",
                     graph->cut);
      report_table_deinit (graph);
    }
  if (relation == TWO_REPORTS)
    add_recording (pending, reading);
  *own = *table;
  *table = (struct report_table){ 0 };
}

/* A script that runs gprof repeatedly may leave many reports in one file.
   Each becomes a recording.  */
static struct error *
read_reports (struct cursor file, struct reading *reading)
{
  CLEANUP (bytebuf_deinit) struct bytebuf copy = { 0 };
  struct line_scanner in = line_scanner_over (text_of (file, &copy));
  CLEANUP (pending_report_deinit)
  struct pending_report pending = { .text_end = in.rest.end };
  CLEANUP (report_table_deinit) struct report_table table = { 0 };
  while (report_table_find (&table, &in))
    {
      struct error *err = reading_count (reading, RECORDS_PER_TABLE);
      if (err || (err = report_table_read (&table, &in, reading)))
        return err;
      err = report_check (&table);
      if (!err && !table.rows.count && table.cut)
        err = error_new ("%s", table.cut);
      if (err)
        return error_advise (
            err,
            "Restore the text as gprof printed it, or make the report again",
            NULL);
      if (table.rows.count)
        add_table (&pending, &table, reading);
      report_table_deinit (&table);
    }
  add_recording (&pending, reading);
  if (!reading->recordings.count)
    return error_advise (
        error_new ("the report holds no data: it ends at line %zu without a "
                   "row. Either it is cut short, or the run had no samples "
                   "and no calls",
                   in.number),
        "Convert the gmon.out with its executable, which can show why", NULL);
  if (reading->recordings.count == 1)
    {
      free (reading->recordings.items->process);
      reading->recordings.items->process = NULL;
    }
  return NULL;
}

static bool
has_report (struct cursor file)
{
  return report_is_in (file.data, file.size);
}

const struct input_format report_format
    = { .names = (const char *const[]){ "report", NULL },
        .has_signature = has_report,
        .read = read_reports };
