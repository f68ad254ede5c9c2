/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finding the tables in a text, and reading their rows.  */

#include "input/report_table.h"

#include <math.h>

#include "base/ascii.h"

enum
{
  /* The most bytes in a line of a heading, and in the lines above it that
     state the sample size or the total.  */
  HEADING_SIZE = 512,

  /* The most lines of other text before a row.  */
  GAP_LINES = 4,

  /* How many callers are read in search of an entry's primary line.  */
  CALLER_LOOKAHEAD = 32,

  /* gprof truncates the unit in its heading to this many bytes.  */
  UNIT_WIDTH = 8,

  /* Mail programs and terminals do not fold shorter lines.  */
  FOLD_WIDTH = 70
};

void
report_table_deinit (struct report_table *table)
{
  free (table->rows.items);
  free (table->callers.items);
  free (table->callees.items);
  free (table->cut);
  *table = (struct report_table){ 0 };
}

static size_t
count_any (struct text_range text, const char *wanted)
{
  size_t count = 0;
  for (const char *at = text.start; at < text.end; at++)
    count += *at && strchr (wanted, *at);
  return count;
}

static bool
is_at_end (struct line_scanner in)
{
  struct text_range line;
  return !line_scanner_next (&in, &line);
}

/* Whether LINE and what follows it in IN are callers and a primary line.  If
   so, ROW is the last of them that was read.  */
static bool
starts_entry (struct text_range line, struct line_scanner in, struct row *row)
{
  for (int i = 0; i < CALLER_LOOKAHEAD; i++)
    {
      enum graph_line kind = line_read_graph (line, row);
      if (kind == GRAPH_PRIMARY || kind == GRAPH_CYCLE)
        return true;
      if ((kind != GRAPH_ARC && (i > 0 || kind != GRAPH_SPONTANEOUS))
          || !line_scanner_next (&in, &line))
        return false;
    }
  return true;
}

/* Advance IN over a few lines of other text, such as the rest of a heading,
   "..." or a message on standard error.  Return true if a row or an entry
   comes next, and preview it in ROW.  A percent sign may start another table,
   so it ends the search.  */
static bool
skip_to_row (struct line_scanner *in, bool is_flat, struct row *row)
{
  struct line_scanner ahead = *in;
  struct text_range line;
  for (int i = 0; i <= GAP_LINES && line_scanner_next (&ahead, &line); i++)
    {
      if (is_flat ? line_read_flat (line, row) != FLAT_OTHER_TEXT
                  : starts_entry (line, ahead, row))
        return true;
      if (range_length (line) > HEADING_SIZE || range_find (line, "%"))
        return false;
      *in = ahead;
    }
  return false;
}

/* Advance IN from a heading that starts at SIGN to the first row of a flat
   profile.  Every such heading but the oldest has two columns like
   "ms/call".  */
static bool
skip_flat_heading (const char *sign, struct line_scanner *in)
{
  struct line_scanner rows = *in;
  if (!skip_to_row (&rows, true, &(struct row){ 0 }))
    return false;
  struct text_range heading = { sign, rows.rest.start };
  if (count_any (heading, "/") < 2 && !range_find (heading, "cumsecs"))
    return false;
  *in = rows;
  return true;
}

/* A flat heading names the unit twice, in the line that has "/call".  */
static struct text_range
repeated_word (struct text_range line)
{
  for (const char *at = line.start; at < line.end; at++)
    {
      struct text_range word = { at, at };
      while (at < line.end && !is_space (*at))
        at++;
      word.end = at;
      size_t length = min_u64 (range_length (word), UNIT_WIDTH);
      const char *again
          = memmem (at, (size_t)(line.end - at), word.start, length);
      if (length > 1 && again && is_space (again[-1]))
        return word;
    }
  return (struct text_range){ 0 };
}

/* Return the number with which TEXT ends, or 0.  */
static double
final_number (struct text_range text)
{
  const char *start = text.end;
  while (start > text.start && strchr ("0123456789.,e+-", start[-1]))
    start--;
  AUTO_FREE char *copy = xstrndup (start, (size_t)(text.end - start));
  char *comma = strchr (copy, ',');
  if (comma)
    *comma = '.';
  double value = strtod (copy, NULL);
  return value > 0 && value < 1e19 ? value : 0;
}

/* Read "granularity: ... 4 byte(s) for 0.10% of 10.00 seconds".  In every
   language, a whole number comes first after the colon, and the total last,
   with another point between them.  */
static void
read_total (struct report_table *table, struct text_range line)
{
  const char *at = range_find (line, ":"), *end = line.end;
  if (!at || !(range_find (line, "%") || range_find (line, "Time:")))
    return;
  while (at < end && !is_digit (*at))
    at++;
  while (at < end && is_digit (*at))
    at++;
  while (end > at && !is_digit (end[-1]))
    end--;
  if (end - at > 3 && !is_punct (*at) && strchr (".,", end[-3])
      && count_any ((struct text_range){ at, end }, ".,") >= 2)
    table->stated_total = final_number ((struct text_range){ at, end });
}

/* Read "Each sample counts as 1 cache misses.", or the end of a granularity
   line.  Either has the whole of the unit that starts with WORD.  */
static void
read_unit (struct report_table *table, struct text_range line,
           struct text_range word)
{
  const char *unit = memmem (line.start, range_length (line), word.start,
                             range_length (word));
  double number
      = unit && unit > line.start
            ? final_number ((struct text_range){ line.start, unit - 1 })
            : 0;
  bool is_sentence = line.end[-1] == '.';
  if (number > 0)
    table->unit = (struct text_range){ unit, line.end - is_sentence };
  if (number > 0 && is_sentence)
    table->sample_size = number;
}

/* Return 1 unless HEADING has a multiplier such as "(K)".  */
static double
scale_of (struct text_range heading)
{
  static const char prefixes[] = "KMGT";
  for (const char *at = heading.start; at + 2 < heading.end; at++)
    for (int i = 0; at[0] == '(' && at[2] == ')' && prefixes[i]; i++)
      if (at[1] == prefixes[i])
        return pow (1000, i + 1);
  return 1;
}

/* Read the unit of a column such as "ms/call", in any language.  */
static double
per_call_scale_of (struct text_range heading)
{
  static const char prefixes[] = "fpnum KMGT";
  const char *unit = range_find (heading, "s/");
  const char *prefix = unit && unit - heading.start > 1 && is_space (unit[-2])
                           ? memchr (prefixes, unit[-1], sizeof prefixes - 1)
                           : NULL;
  return prefix ? pow (1000, (double)(prefix - strchr (prefixes, ' '))) : 0;
}

/* If TABLE's unit is one of time, express it as a scale of seconds.  */
static void
recognise_time (struct report_table *table)
{
  static const char *const units[][3] = { { "seconds", "secs", "s" },
                                          { "millisec", "msec", "ms" },
                                          { "microsec", "usec", "us" },
                                          { "nanosec", "nsec", "ns" } };
  struct text_range unit = table->unit;
  for (size_t i = 0; i < ARRAY_SIZE (units); i++)
    if (range_has_prefix (unit, units[i][0])
        || range_has_prefix (unit, units[i][1])
        || (range_has_prefix (unit, units[i][2])
            && range_length (unit) == strlen (units[i][2])))
      {
        table->scale /= pow (1000, (double)i);
        table->unit = (struct text_range){ 0 };
      }
}

/* Only a flat profile names its unit.  A call graph says time whatever it
   counts, or else has no word between "%" and "self".  */
static struct text_range
unit_of (struct line_scanner heading, bool is_flat)
{
  struct text_range line, word = { 0 };
  struct text_range after_sign = { heading.rest.start + 1, heading.rest.end };
  if (is_flat ? range_find (after_sign, " seconds") != NULL
              : !range_has_prefix (range_trim (after_sign), "self"))
    return range_of ("seconds");
  while (is_flat && !word.start && line_scanner_next (&heading, &line))
    if (range_find (line, "/"))
      word = repeated_word (line);
  return word.start ? word : range_of ("events");
}

/* Read the heading that starts at SIGN and ends where ROWS start, and the
   lines from TOP down to it.  */
static void
read_heading (struct report_table *table, const char *top, const char *sign,
              struct line_scanner rows)
{
  struct line_scanner in = rows;
  in.rest = (struct text_range){ sign, rows.rest.start };
  struct text_range line, word = unit_of (in, table->is_flat);
  table->unit = word;
  table->scale = scale_of (in.rest);
  table->per_call_scale = per_call_scale_of (in.rest);
  for (in.rest.start = top; line_scanner_next (&in, &line);)
    {
      read_total (table, line);
      if (table->is_flat && line.start <= sign)
        read_unit (table, line, word);
    }
  recognise_time (table);
}

/* Return the percent sign that LINE has if it could start a heading, or NULL.
   Some translations have none but in the granularity line, as in "0.25%".  */
static const char *
heading_sign (struct text_range line)
{
  const char *sign = memrchr (line.start, '%', range_length (line));
  if (!sign || range_length (line) > HEADING_SIZE)
    return NULL;
  return sign - line.start < 3 || !is_digit (sign[-1]) || is_punct (sign[-3])
             ? sign
             : NULL;
}

/* Whatever the first line of a heading shares with the next one is a prefix,
   which the rows have too.  */
bool
report_table_find (struct report_table *table, struct line_scanner *in)
{
  const char *start = in->rest.start;
  struct text_range line, next;
  in->prefix = (struct text_range){ 0 };
  while (line_scanner_next (in, &line))
    {
      const char *sign = heading_sign (line);
      struct line_scanner ahead = *in, rows = *in;
      if (!sign || !line_scanner_next (&ahead, &next))
        continue;
      rows.prefix
          = line_common_prefix ((struct text_range){ line.start, sign }, next);
      table->is_flat = skip_flat_heading (sign, &rows);
      if (!table->is_flat && !skip_to_row (&rows, false, &(struct row){ 0 }))
        continue;
      size_t above = min_u64 ((size_t)(line.start - start), HEADING_SIZE);
      read_heading (table, line.start - above, sign, rows);
      table->first_line = in->number;
      *in = rows;
      return true;
    }
  return false;
}

/* Stop at LINE, the latest of IN, which should have been part of the table. */
static void
stop_at (struct report_table *table, const struct line_scanner *in,
         struct text_range line)
{
  table->cut
      = is_at_end (*in)
            ? xasprintf ("the report is cut short at line %zu", in->number)
            : xasprintf ("line %zu is not as gprof prints it, so the report "
                         "was edited or its lines were wrapped: \"%.*s\"",
                         in->number, (int)min_u64 (range_length (line), 60),
                         line.start);
}

/* Whether NEXT, the line below ROW, looks like the rest of its name.  Mail in
   the quoted-printable encoding marks a fold with "=".  */
static bool
is_wrapped (struct text_range row, struct text_range next)
{
  if (row.end[-1] == '='
      || (count_any (row, "(<") > count_any (row, ")>")
          && count_any (next, ",)>")))
    return true;
  const char *at = next.start;
  while (at < next.end && (is_name_char (*at) || *at == ':'))
    at++;
  return range_length (row) >= FOLD_WIDTH
         && (at == next.end ? at[-1] != ':' : *at == '(' || *at == '<')
         && !range_has_prefix (next, "</");
}

/* Whether TABLE goes on after a few lines of other text: its cumulative column
   or its indexes must continue.  If so, leave IN before the next row.  */
static bool
resumes (const struct report_table *table, struct line_scanner *in)
{
  struct row next = { 0 };
  if (!table->rows.count || !skip_to_row (in, table->is_flat, &next))
    return false;
  const struct row *last = VECTOR_LAST (&table->rows);
  if (!table->is_flat)
    return next.name.index > last->name.index;
  return range_length (next.name.text) && next.self <= last->self
         && next.cumulative - next.self + 3 * next.rounding
                >= last->cumulative;
}

static struct error *
read_flat (struct report_table *table, struct line_scanner *in,
           struct reading *reading)
{
  struct text_range line, previous = { 0 };
  struct error *err = NULL;
  for (struct line_scanner ahead = *in;
       !err && !table->cut && line_scanner_next (&ahead, &line); *in = ahead)
    {
      struct row row;
      enum flat_line kind = line_read_flat (line, &row);
      if (kind == FLAT_ROW)
        {
          row.line = table->last_line = ahead.number;
          VECTOR_PUSH (&table->rows, row);
          previous = line;
          err = reading_count (reading, 1);
        }
      else if (kind == FLAT_BROKEN_ROW)
        stop_at (table, &ahead, line);
      else if (previous.start && ahead.number == table->last_line + 1
               && is_wrapped (previous, line))
        {
          table->rows.count--;
          table->cut = xasprintf (
              "line %zu is wrapped, so a name is cut short", table->last_line);
        }
      else if (*line.start == '%' || !resumes (table, &ahead))
        {
          table->is_explained = *line.start == '%';
          break;
        }
    }
  return err;
}

/* Read the entry that IN is before: callers, a primary line, callees and a
   rule.  The entry for a whole cycle is skipped, since its members' entries
   repeat all that it says.  */
static struct error *
read_entry (struct report_table *table, struct line_scanner *in,
            struct reading *reading)
{
  size_t entry = table->rows.count, callers = table->callers.count;
  bool has_primary = false;
  enum graph_line kind = GRAPH_OTHER_TEXT;
  struct text_range line = { 0 };
  struct error *err = NULL;
  for (struct line_scanner ahead = *in;
       !err && kind != GRAPH_RULE && line_scanner_next (&ahead, &line);
       *in = ahead)
    {
      struct row row = { 0 };
      kind = line_read_graph (line, &row);
      if (kind == GRAPH_OTHER_TEXT
          || (kind != GRAPH_ARC && has_primary != (kind == GRAPH_RULE)))
        {
          stop_at (table, &ahead, line);
          break;
        }
      row.line = table->last_line = ahead.number;
      struct listed_arc arc = { row.name, row.calls, entry };
      if (kind == GRAPH_PRIMARY)
        VECTOR_PUSH (&table->rows, row);
      else if (kind == GRAPH_ARC && arc.calls && !has_primary)
        VECTOR_PUSH (&table->callers, arc);
      else if (kind == GRAPH_ARC && arc.calls && table->rows.count > entry)
        VECTOR_PUSH (&table->callees, arc);
      has_primary |= kind == GRAPH_PRIMARY || kind == GRAPH_CYCLE;
      err = reading_count (reading, 1);
    }
  if (table->rows.count == entry)
    table->callers.count = callers;
  if (!err && !table->cut && kind != GRAPH_RULE)
    stop_at (table, in, line);
  return err;
}

static struct error *
read_graph (struct report_table *table, struct line_scanner *in,
            struct reading *reading)
{
  struct text_range line;
  struct error *err = NULL;
  for (struct line_scanner ahead = *in;
       !err && !table->cut && line_scanner_next (&ahead, &line); ahead = *in)
    {
      enum graph_line kind = line_read_graph (line, &(struct row){ 0 });
      if (kind != GRAPH_OTHER_TEXT && kind != GRAPH_RULE)
        err = read_entry (table, in, reading);
      else if (strchr ("[0123456789", *line.start) && is_at_end (ahead))
        stop_at (table, &ahead, line);
      else if (kind == GRAPH_RULE
               || (!range_find (line, "%") && resumes (table, &ahead)))
        *in = ahead;
      else
        break;
    }
  return err;
}

struct error *
report_table_read (struct report_table *table, struct line_scanner *in,
                   struct reading *reading)
{
  return (table->is_flat ? read_flat : read_graph) (table, in, reading);
}
