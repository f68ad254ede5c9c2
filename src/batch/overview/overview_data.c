/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the overview says: the data that report/html/overview.js shows, and the
   lines for the terminal.  */

#include <libxml/uri.h>
#include <math.h>

#include "batch/overview/runs.h"
#include "report/export/html_page.h"

enum
{
  FUNCTIONS_SHOWN = 3
};

static const struct
{
  const char *cause, *advice;
} obstacles[OBSTACLE_FAILED] = {
  [OBSTACLE_NO_NAME]
  = { "the path has no name for the run",
      "That is a date such as 2025-03-10, unless --series says which part it "
      "is, as in --series 'build-[0-9]+'" },
  [OBSTACLE_SHARED_NAME]
  = { "another run has the same name, as a job's ranks do",
      "Give --series the part of the path that differs between runs, or add "
      "up a job's ranks and use --compare" },
  [OBSTACLE_NO_ORDER]
  = { "the name gives no order, and the files' dates may be a copy's",
      "Copy the files with their dates, or give --series a number or a date "
      "that starts with the year" },
  [OBSTACLE_ALONE]
  = { "no other run to compare has the same path but for its name",
      "If more of the path changes from run to run, include it in --series" },
  [OBSTACLE_NO_TABLE]
  = { "the experiment is damaged, or too old to have a table",
      "Move it away, and run the batch again with its program" },
  [OBSTACLE_NO_SAMPLES]
  = { "not sampled, or in another unit than the rest of its series",
      "Use --compare for the call counts" },
};

struct writer
{
  const struct name_rule *rule;
  const char *prefix;
  struct name_cache names;
  struct map functions, programs, verdicts; /* These number their texts.  */
  struct map builds; /* Each path's entry in PROGRAMS.  */
  const struct series *series;
  json_object *rows; /* Those of that series.  */
  text_list changes;
  size_t counts[OBSTACLE_COUNT];
  size_t untested; /* Compared, but with too few samples.  */
};

/* The page has whole microseconds, or events.  */
static uint64_t
whole (const struct saved_table *table, double value)
{
  double scale = strcmp (table->unit, "seconds") == 0 ? 1e6 : 1;
  return (uint64_t)fmin (round (value * scale), 0x1p63);
}

static uint32_t
function_number (struct writer *writer, const char *name)
{
  return map_insert_text (&writer->functions, name)->number;
}

/* Each run may have its own build of the program, but most share one.  */
static uint32_t
program_number (struct writer *writer, const char *path)
{
  struct map_entry *known = map_insert_text (&writer->builds, path);
  CLEANUP (run_name_deinit) struct run_name program = { 0 };
  if (!known->value)
    {
      run_name_init (&program, writer->rule, writer->rule->part, path);
      known->value = map_insert_text (&writer->programs, program.pattern);
    }
  return ((struct map_entry *)known->value)->number;
}

static void
add_figures (struct writer *writer, const struct run *run, json_object *row)
{
  const struct saved_table *table = &run->table;
  json_set_count (row, "program", program_number (writer, table->program));
  json_set_text (row, "unit", table->unit);
  json_set_count (
      row, "step",
      max_u64 (whole (table, table->sample_value), table->sample_value > 0));
  json_set_count (row, "total", whole (table, table->total));
  number_list *functions = json_new_numbers (row, "functions"),
              *values = json_new_numbers (row, "hottest");
  VECTOR_FOR_EACH (function, &table->functions)
    {
      VECTOR_PUSH (functions, function_number (writer, function->name));
      if (values->count < FUNCTIONS_SHOWN)
        VECTOR_PUSH (values, whole (table, function->self));
    }
}

/* A rise from nothing has no percentage.  */
static char *
describe_mark (const struct outcome *outcome)
{
  const struct change *total = &outcome->comparison.total;
  bool has_percent = total->is_significant && total->before.mean > 0;
  double percent
      = has_percent ? 100 * total->difference / total->before.mean : 0;
  if (outcome->verdict.doubt)
    return has_percent
               ? xasprintf ("cannot tell: %+.0f%% in the executable", percent)
               : xstrdup ("cannot tell");
  if (!total->is_significant)
    return xstrdup ("shifted between functions");
  const char *trend = trend_name (outcome->verdict.trend);
  return has_percent ? xasprintf ("%s by %.0f%%", trend, fabs (percent))
                     : xstrdup (trend);
}

static void
add_mark (struct writer *writer, const struct outcome *outcome,
          const char *name, json_object *row)
{
  const struct comparison *comparison = &outcome->comparison;
  AUTO_FREE char *mark = describe_mark (outcome);
  AUTO_FREE char *headline
      = concat (mark, outcome->is_outlier ? ", once" : "", NULL);
  json_set_text (row, "trend", trend_name (outcome->verdict.trend));
  json_set_text (row, "headline", headline);
  AUTO_FREE char *detail
      = outcome->verdict.doubt ? xasprintf (" (%s)", outcome->verdict.doubt)
        : comparison->significant_count ? xasprintf (
              " (%s changed most)",
              name_cache_name (&writer->names,
                               comparison->functions.items->name, NAMES_SHORT))
                                        : xstrdup ("");
  text_list_add (&writer->changes, "  %s %s: %s%s",
                 comparison->total.after.runs > 1 ? "near" : "at", name,
                 headline, detail);
}

static void
add_change (const struct saved_table *table, uint32_t function,
            const struct change *change, number_list *list)
{
  PUSH_RUN (list, function, whole (table, change->before.mean),
            whole (table, change->after.mean), whole (table, change->margin),
            change->is_significant);
}

static bool
is_among_hottest (const struct compared_function *function,
                  const struct saved_table *table)
{
  const struct saved_function *own = function->first[AFTER];
  return own && own - table->functions.items < FUNCTIONS_SHOWN;
}

/* A function with too few samples for a test is left out.  So are all but the
   hottest if nothing changed, or they would be most of the page.  */
static void
add_comparison (struct writer *writer, const struct run *run,
                const struct outcome *outcome, json_object *row)
{
  const struct comparison *comparison = &outcome->comparison;
  json_set_count (row, "previous",
                  (size_t)(outcome->previous - writer->series->items));
  json_set_count (row, "runsBefore", comparison->total.before.runs);
  json_set_count (row, "runsAfter", comparison->total.after.runs);
  json_set_count (
      row, "verdict",
      map_insert_text (&writer->verdicts, outcome->verdict.text)->number);
  bool is_tested = change_is_testable (&comparison->total);
  writer->untested += !is_tested;
  json_set_text (row, "headline",
                 is_tested ? "within noise" : "too few samples");
  number_list *list = json_new_numbers (row, "figures");
  add_change (&run->table, 0, &comparison->total, list);
  VECTOR_FOR_EACH (function, &comparison->functions)
    if (change_is_testable (&function->self)
        && (outcome->verdict.trend != TREND_NONE
            || is_among_hottest (function, &run->table)))
      add_change (&run->table, function_number (writer, function->name),
                  &function->self, list);
}

static void
add_row (void *data, const struct run *run, const struct outcome *outcome)
{
  struct writer *writer = data;
  json_object *row = json_object_new_object ();
  json_object_array_add (writer->rows, row);
  AUTO_FREE char *name
      = run->origin.earlier
            ? xasprintf ("%s.~%zu~", run->path, run->origin.earlier)
            : xstrdup (run->path);
  json_set_text (row, "name", name);
  json_object_object_add (row, "date",
                          json_object_new_int64 (run->origin.date.tv_sec));
  writer->counts[run->obstacle]++;
  if (run->obstacle && run->obstacle != OBSTACLE_FAILED)
    json_set_text (row, "obstacle", obstacles[run->obstacle].cause);
  if (run->remark)
    json_object_object_add (row,
                            json_object_is_type (run->remark, json_type_string)
                                ? "failure"
                                : "notes",
                            json_object_get (run->remark));
  if (run->has_page)
    {
      AUTO_FREE char *path
          = concat (writer->prefix, run->experiment, "/" PAGE_FILE, NULL);
      AUTO_FREE xmlChar *link = xmlURIEscapeStr (BAD_CAST path, BAD_CAST "/");
      if (!link)
        xmalloc_failed (strlen (path));
      json_set_text (row, "link", (char *)link);
    }
  if (run->table.json)
    add_figures (writer, run, row);
  if (outcome->previous)
    add_comparison (writer, run, outcome, row);
  if (outcome->verdict.trend != TREND_NONE)
    add_mark (writer, outcome, name, row);
}

static void
add_summary (const struct writer *writer, json_object *data, text_list *lines)
{
  CLEANUP (text_list_deinit) text_list notes = { 0 };
  size_t compared = writer->counts[OBSTACLE_NONE];
  for (enum obstacle i = OBSTACLE_NONE + 1; i < OBSTACLE_FAILED; i++)
    if (writer->counts[i])
      text_list_add (&notes, "%zu run%s not compared: %s. %s.",
                     writer->counts[i],
                     writer->counts[i] > 1 ? "s were" : " was",
                     obstacles[i].cause, obstacles[i].advice);
  if (writer->untested)
    text_list_add (
        &notes,
        "%zu run%s had too few samples to show a change. Profile longer runs.",
        writer->untested, plural (writer->untested));
  json_set_count (data, "compared", compared);
  json_set_texts (data, "notes", &notes);
  if (writer->changes.count)
    text_list_add (lines,
                   "%zu runs were compared, with %zu change%s:", compared,
                   writer->changes.count, plural (writer->changes.count));
  else if (compared)
    text_list_add (lines,
                   "%zu runs were compared, with no change beyond noise.",
                   compared);
  text_list_extend (lines, &writer->changes);
  text_list_extend (lines, &notes);
}

static void
add_keys (json_object *data, const char *key, const struct map *map)
{
  json_object *list = json_new_list (data, key);
  VECTOR_FOR_EACH (entry, &map->entries)
    json_object_array_add (list, json_printable ((*entry)->key));
}

void
overview_data_fill (json_object *data, text_list *lines, struct runs *runs,
                    const struct name_rule *rule, const char *tree,
                    const char *prefix)
{
  struct writer writer = { .rule = rule, .prefix = prefix };
  AUTO_VECTOR series_list all_series = { 0 };
  series_list_init (&all_series, runs, rule);
  json_object_object_add (data, "tree", json_printable (lbasename (tree)));
  json_object *list = json_new_list (data, "series");
  VECTOR_FOR_EACH (series, &all_series)
    {
      json_object *object = json_object_new_object ();
      json_object_array_add (list, object);
      json_set_text (object, "pattern", series->items->name.pattern);
      writer.series = series;
      writer.rows = json_new_list (object, "runs");
      changes_find (series, tree, &writer.names, add_row, &writer);
    }
  add_keys (data, "names", &writer.functions);
  add_keys (data, "programs", &writer.programs);
  add_keys (data, "verdicts", &writer.verdicts);
  list = json_new_list (data, "labels");
  VECTOR_FOR_EACH (entry, &writer.functions.entries)
    json_object_array_add (
        list, json_printable (name_cache_name (&writer.names, (*entry)->key,
                                               NAMES_SHORT)));
  add_summary (&writer, data, lines);
  name_cache_deinit (&writer.names);
  map_deinit (&writer.functions);
  map_deinit (&writer.programs);
  map_deinit (&writer.verdicts);
  map_deinit (&writer.builds);
  text_list_deinit (&writer.changes);
}
