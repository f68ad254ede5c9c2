/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The page of one profile.  Its data is the functions, and the call tree of
   each metric.  html/figures.js sums the page's figures from those.  */

#include <fcntl.h>

#include "base/file.h"
#include "base/map.h"
#include "report/export/export.h"
#include "report/export/html_page.h"

enum
{
  NODE_LIMIT = 5000000,
  LETTERS = 26,
  CONTEXT_LINES = 2,    /* Shown before and after a hot line.  */
  LINE_SIZE_LIMIT = 300 /* Generated sources can be one long line.  */
};

struct page
{
  const struct table *table;
  struct map sources; /* Numbers their paths.  */
  struct map quoted; /* Has each source_line that is hot, or near a hot one. */
};

struct source_line
{
  uint32_t source, line;
};

static void
page_deinit (struct page *page)
{
  map_deinit (&page->sources);
  map_deinit (&page->quoted);
}

/* The nodes' own values.  A thousand files have millions of them, so they are
   kept as text, which the page decodes only for the file that is chosen.  */
struct value_text
{
  struct bytebuf letters;
  uint32_t last_node;
};

/* NUMBER is written in base 26, and its last letter is a capital.  */
static void
append_number (struct bytebuf *out, uint64_t number)
{
  char text[sizeof "HLHXCZMXSYUMQP"], *end = text + sizeof text, *start = end;
  *--start = (char)('A' + number % LETTERS);
  while (number /= LETTERS)
    *--start = (char)('a' + number % LETTERS);
  bytebuf_bytes (out, start, (size_t)(end - start));
}

/* A node is given by the step from the last one, which is usually short.  */
static void
append_value (struct value_text *text, const struct call_tree *tree,
              uint32_t node, uint64_t value)
{
  append_number (&text->letters, (tree->nodes.count + node - text->last_node)
                                     % tree->nodes.count);
  append_number (&text->letters, value);
  text->last_node = node;
}

static json_object *
finish_letters (struct bytebuf *letters)
{
  bytebuf_string (letters, "");
  json_object *string = json_object_new_string ((char *)letters->data);
  bytebuf_deinit (letters);
  return string;
}

/* Add the nodes' values in each file to METRIC.  */
static void
add_file_values (const struct profile *profile, const struct call_tree *tree,
                 json_object *metric)
{
  AUTO_FREE struct value_text *texts
      = XCNEWVEC (struct value_text, profile->files.count);
  VECTOR_FOR_EACH (sample, &profile->samples)
    {
      uint32_t node = tree->node_of_sample[sample - profile->samples.items];
      uint32_t file = profile->file_of_thread.items[sample->thread - 1];
      if (node)
        append_value (&texts[file], tree, node, sample->value);
    }
  json_object *list = json_new_list (metric, "fileValues");
  for (size_t file = 0; file < profile->files.count; file++)
    json_object_array_add (list, finish_letters (&texts[file].letters));
}

/* Add to DATA the ranges that each file proves: a function, and two bounds. */
static void
add_file_ranges (const struct table *table, json_object *data)
{
  const struct profile *profile = table->profile;
  CLEANUP (map_deinit) struct map starts = { 0 };
  VECTOR_FOR_EACH (function, &table->functions)
    if (function->module == 0 && !function->is_inlined)
      map_insert (&starts, &function->start, sizeof function->start)->value
          = function;
  AUTO_FREE struct bytebuf *texts
      = XCNEWVEC (struct bytebuf, profile->files.count);
  VECTOR_FOR_EACH (range, &profile->file_ranges)
    {
      const struct map_entry *entry
          = map_find (&starts, &range->start, sizeof range->start);
      if (!entry)
        continue;
      const struct table_function *function = entry->value;
      struct bytebuf *text = &texts[range->file];
      append_number (text, (uint64_t)(function - table->functions.items));
      append_number (text, range->inclusive_min);
      append_number (text, range->inclusive_max);
    }
  json_object *list = json_new_list (data, "fileRanges");
  for (size_t file = 0; file < profile->files.count; file++)
    json_object_array_add (list, finish_letters (&texts[file]));
}

static void
add_tree (const struct table *table, const struct call_tree *tree,
          json_object *metric)
{
  number_list *parents = json_new_numbers (metric, "parents"),
              *functions = json_new_numbers (metric, "functions"),
              *inferred = json_new_numbers (metric, "inferred");
  struct value_text text = { 0 };
  VECTOR_FOR_EACH (node, &tree->nodes)
    {
      const struct table_edge *edge = table_find_edge (
          table, tree->nodes.items[node->parent].function, node->function);
      VECTOR_PUSH (parents, node->parent);
      VECTOR_PUSH (functions, node->function);
      VECTOR_PUSH (inferred, edge && edge->kind == EDGE_INFERRED);
      if (node->self)
        append_value (&text, tree, (uint32_t)(node - tree->nodes.items),
                      node->self);
    }
  json_set_count (metric, "total", tree->nodes.items[0].inclusive);
  json_object_object_add (metric, "values", finish_letters (&text.letters));
}

/* Calls have no lines: their address is the callee's entry.  */
static void
add_lines (struct page *page, uint32_t metric, json_object *entry)
{
  number_list *list = json_new_numbers (entry, "lines");
  AUTO_VECTOR table_line_list lines = { 0 };
  if (metric != METRIC_CALLS)
    table_list_lines (page->table, metric, &lines);
  VECTOR_FOR_EACH (line, &lines)
    {
      uint32_t source = map_insert_text (&page->sources, line->file)->number;
      PUSH_RUN (list, line->function, source, line->line, line->self);
      for (uint32_t i = 0; i <= 2 * CONTEXT_LINES; i++)
        {
          struct source_line near = { source, line->line - CONTEXT_LINES + i };
          map_insert (&page->quoted, &near, sizeof near);
        }
    }
}

static struct error *
add_metric (struct page *page, uint32_t metric, json_object *metrics)
{
  const struct table *table = page->table;
  CLEANUP (call_tree_deinit) struct call_tree other = { 0 };
  const struct call_tree *tree
      = metric == table->metric ? &table->tree : &other;
  if (tree == &other)
    call_tree_init (&other, table->profile, &table->functions, metric);
  if (tree->nodes.count > NODE_LIMIT)
    return error_new ("the call tree has more nodes than a page's limit of %d",
                      NODE_LIMIT);

  json_object *entry = json_object_new_object ();
  json_object_array_add (metrics, entry);
  json_object_object_add (
      entry, "title",
      json_printable (metric == METRIC_TIME
                          ? "Time"
                          : profile_metric_title (table->profile, metric)));
  add_tree (table, tree, entry);
  add_lines (page, metric, entry);
  if (table->profile->files.count > 1)
    add_file_values (table->profile, tree, entry);
  return NULL;
}

/* A full name is left out where it equals the short one.  */
static void
add_table (struct page *page, json_object *data)
{
  const struct table *table = page->table;
  number_list *functions = json_new_numbers (data, "functions");
  json_object *labels = json_new_list (data, "labels"),
              *full_names = json_new_list (data, "fullNames"),
              *unmeasured = json_new_list (data, "unmeasuredCalls");
  VECTOR_FOR_EACH (function, &table->functions)
    {
      const char *label = function_short_name (function),
                 *name = function_name (function);
      CLEANUP (text_list_deinit) text_list callees = { 0 };
      function_unmeasured_calls (function, table->profile, false, &callees);
      AUTO_FREE char *calls = text_list_join (&callees, ", ");
      json_object_array_add (labels, json_object_new_string (label));
      json_object_array_add (
          full_names,
          json_object_new_string (strcmp (label, name) ? name : ""));
      json_object_array_add (unmeasured, json_printable (calls));
      PUSH_RUN (functions, function->self, function->inclusive,
                function->inclusive_min, function->inclusive_max,
                function->calls,
                function->file
                    ? map_insert_text (&page->sources, function->file)->number
                    : 0,
                function->file ? function->line : 0, function->is_inlined,
                function->has_uncounted_calls, function->is_outside_range);
    }
  if (table->profile->file_ranges.count)
    add_file_ranges (table, data);
}

/* Add to TEXT, under their numbers, the quoted lines of SOURCE, which has this
   NUMBER.  The rest of the source stays out of the page.  */
static struct error *
read_source (const struct page *page, const struct source_file *source,
             uint32_t number, json_object *text)
{
  AUTO_CLOSE int fd = open (source->file, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  size_t size = (size_t)source->status.st_size;
  AUTO_FREE char *content = xcalloc (size + 1, 1);
  if (fd < 0 || !file_read_at (fd, 0, content, size))
    return error_errno ("%s", source->file);

  const char *line = content + text_mark_length (content);
  for (struct source_line at = { number, 1 }; *line; at.line++)
    {
      if (map_find (&page->quoted, &at, sizeof at))
        {
          AUTO_FREE char *key = xasprintf ("%ju", (uintmax_t)at.line);
          AUTO_FREE char *bytes = xstrndup (
              line, min_u64 (strcspn (line, "\r\n"), LINE_SIZE_LIMIT));
          json_set_text (text, key, bytes);
        }
      line = strchrnul (line, '\n');
      line += *line != '\0';
    }
  return file_check_unchanged (fd, source->file, &source->status);
}

static struct error *
add_sources (struct page *page, json_object *data)
{
  json_object *sources = json_new_list (data, "sources");
  VECTOR_FOR_EACH (source, &page->sources.entries)
    {
      json_object *entry = json_object_new_object ();
      json_object_object_add (entry, "path", json_printable ((*source)->key));
      json_object_array_add (sources, entry);
    }
  struct error *err = NULL;
  VECTOR_FOR_EACH (source, &page->table->profile->sources)
    {
      struct map_entry *known = map_find_text (&page->sources, source->path);
      if (err || !known)
        continue;
      json_object *text = json_object_new_object ();
      json_object_object_add (
          json_object_array_get_idx (sources, known->number), "text", text);
      err = read_source (page, source, known->number, text);
    }
  json_set_count (data, "contextLines", CONTEXT_LINES);
  return err;
}

static void
add_header (const struct table *table, json_object *data)
{
  const struct profile *profile = table->profile;
  json_object_object_add (data, "title",
                          json_printable (profile->report_name
                                              ? profile->report_name
                                              : profile_program (profile)));
  json_object_object_add (data, "date", json_object_new_int64 (profile->date));
  json_set_count (data, "mainMetric", table->metric);
  json_set_count (data, "step",
                  profile->sample_count
                      ? table->total / profile->sample_count
                      : (uint64_t)profile->runs.sample_value);
  json_set_count (data, "hasInclusive", table->has_inclusive);
  json_set_count (data, "hasTrueStacks", profile->has_timeline);
  json_object *notes = json_new_list (data, "notes"),
              *files = json_new_list (data, "files");
  VECTOR_FOR_EACH (file, &profile->files)
    json_object_array_add (files, json_printable (*file));
  VECTOR_FOR_EACH (note, &profile->notes)
    /* The page draws the ranges, and its table of files names the threads. */
    if (note->kind != NOTE_UNCERTAIN
        && (note->kind != NOTE_THREAD || profile->files.count < 2))
      {
        json_object *entry = json_object_new_object ();
        json_set_text (entry, "heading", note_heading (note->kind));
        json_object_object_add (entry, "text", json_printable (note->text));
        json_set_count (entry, "leads", note->kind == NOTE_COVERAGE);
        json_object_array_add (notes, entry);
      }
}

struct error *
html_write (const struct table *table, struct bytebuf *out)
{
  CLEANUP (page_deinit) struct page page = { .table = table };
  AUTO_JSON json_object *data = json_object_new_object ();
  add_header (table, data);
  add_table (&page, data);
  json_object *metrics = json_new_list (data, "metrics");
  struct error *err = NULL;
  for (uint32_t metric = 0;
       !err && metric < profile_metric_count (table->profile); metric++)
    err = add_metric (&page, metric, metrics);
  if (!err && !(err = add_sources (&page, data)))
    html_page_write (PAGE_PROFILE, data, out);
  return err;
}
