#include "batch/overview/overview_data.h"

#include <libxml/uri.h>
#include <math.h>
#include <time.h>

#include "batch/overview/changes.h"
#include "experiment/experiment.h"

enum
{
  FUNCTIONS_SHOWN = 3
};

static json_object *
add_row (json_object *rows, const char *name, int64_t date)
{
  json_object *row = json_object_new_object ();
  json_object_array_add (rows, row);
  json_object_object_add (row, "name", json_printable (name));
  json_object_object_add (row, "date", json_object_new_int64 (date));
  return row;
}

static uint64_t
whole (double value)
{
  return (uint64_t)fmin (round (value), 0x1p63);
}

static void
add_figures (const struct run *run, const char *prefix, json_object *row)
{
  AUTO_FREE char *path = concat (prefix, run->experiment, "/" PAGE_FILE, NULL);
  AUTO_FREE xmlChar *link = xmlURIEscapeStr (BAD_CAST path, BAD_CAST "/");
  if (!link)
    xmalloc_failed (strlen (path));
  json_set_text (row, "link", (char *)link);
  json_object_object_add (row, "program", json_printable (run->program));
  json_set_count (row, "total", whole (run->total));
  number_list *functions = json_new_numbers (row, "functions"),
              *values = json_new_numbers (row, "hottest");
  VECTOR_FOR_EACH (each, &run->sampled)
    {
      VECTOR_PUSH (functions, each->function);
      if (values->count < FUNCTIONS_SHOWN)
        VECTOR_PUSH (values, whole (each->value));
    }
}

/* A function with too few samples for a test is left out.  */
static void
add_verdict (const struct run_verdict *verdict, json_object *row)
{
  static const char *const trends[] = { [TREND_NONE] = "",
                                        [TREND_SLOWER] = "slower",
                                        [TREND_FASTER] = "faster",
                                        [TREND_SHIFTED] = "shifted" };
  if (verdict->figures.count == 0)
    return;
  const struct change *total = &verdict->figures.items[0].change;
  json_set_text (row, "trend", trends[verdict->trend]);
  if (verdict->is_outlier)
    json_object_object_add (row, "isOutlier", json_object_new_boolean (true));
  json_set_count (row, "previous", verdict->previous);
  json_set_count (row, "runsBefore", total->before.runs);
  json_set_count (row, "runsAfter", total->after.runs);
  number_list *list = json_new_numbers (row, "figures");
  VECTOR_FOR_EACH (figure, &verdict->figures)
    {
      const struct change *change = &figure->change;
      if (change == total || change_is_testable (change))
        PUSH_RUN (list, change == total ? 0 : figure->function,
                  whole (change->before.mean), whole (change->after.mean),
                  whole (change->margin), change->is_significant);
    }
}

static void
add_series (const struct series *series, const char *prefix, json_object *list)
{
  CLEANUP (verdict_list_deinit) verdict_list verdicts = { 0 };
  verdict_list_init (&verdicts, series);
  const struct run *first = series->runs.items[0];
  json_object *object = json_object_new_object ();
  json_object_array_add (list, object);
  json_set_text (object, "pattern", series->pattern);
  json_object_object_add (object, "counter", json_printable (first->counter));
  json_set_text (object, "doubt",
                 series->is_unordered       ? "order unknown"
                 : first->sample_value <= 0 ? "not sampled"
                                            : NULL);
  json_object *rows = json_new_list (object, "runs");
  for (size_t i = 0; i < series->runs.count; i++)
    {
      const struct run *run = series->runs.items[i];
      json_object *row = add_row (rows, run->name, run->date);
      add_figures (run, prefix, row);
      add_verdict (&verdicts.items[i], row);
    }
}

/* Threads fail in any order; sorting makes the page repeatable.  A failure
   without a file is from this run.  */
static void
add_failures (json_object *failures, const char *tree, json_object *rows)
{
  CLEANUP (text_list_deinit) text_list names = { 0 };
  json_object_object_foreach (failures, key, cause)
  {
    if (json_object_is_type (cause, json_type_string))
      text_list_add (&names, "%s", key);
  }
  text_list_sort_unique (&names);
  VECTOR_FOR_EACH (name, &names)
    {
      int64_t date = time (NULL);
      runs_find_file (tree, *name, &date);
      json_object_object_add (
          add_row (rows, *name, date), "failure",
          json_object_get (json_object_object_get (failures, *name)));
    }
}

struct error *
overview_data_fill (json_object *data, const char *tree, const char *prefix,
                    json_object *failures)
{
  CLEANUP (runs_deinit) struct runs runs = { 0 };
  CLEANUP (series_list_deinit) series_list all_series = { 0 };
  struct error *err = runs_init (&runs, tree);
  if (err)
    return err;
  series_list_init (&all_series, &runs);
  json_object *list = json_new_list (data, "series");
  VECTOR_FOR_EACH (series, &all_series)
    add_series (series, prefix, list);
  list = json_new_list (data, "pageless");
  VECTOR_FOR_EACH (run, &runs.list)
    if (!run->program)
      add_row (list, run->name, run->date);
  add_failures (failures, tree, json_new_list (data, "failures"));
  list = json_new_list (data, "functions");
  VECTOR_FOR_EACH (function, &runs.functions.entries)
    json_object_array_add (list, json_printable ((*function)->key));
  return NULL;
}
