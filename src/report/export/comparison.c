/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "report/export/comparison.h"

#include "report/export/html_page.h"

enum
{
  COMPARISON_VERSION = 1
};

static const char *const side_names[SIDES] = { "before", "after" };

/* What is not finite is written as null.  */
static void
set_value (json_object *object, const char *key, double value)
{
  if (!isfinite (value))
    json_object_object_add (object, key, NULL);
  else
    json_set_number (object, key, "%.15g", round (value * 1e9) / 1e9);
}

static void
set_flag (json_object *object, const char *key, bool flag)
{
  json_object_object_add (object, key, json_object_new_boolean (flag));
}

static json_object *
set_change (json_object *object, const struct comparison *comparison,
            const struct change *change, double calls_before,
            double calls_after)
{
  bool is_sampled = comparison->has_values;
  double difference = is_sampled ? change->difference : NAN;
  set_value (object, "before", is_sampled ? change->before.mean : NAN);
  set_value (object, "after", is_sampled ? change->after.mean : NAN);
  set_value (object, "difference", difference);
  set_value (object, "percent", 100 * difference / change->before.mean);
  set_value (object, "margin", isnan (difference) ? NAN : change->margin);
  set_flag (object, "changed", change->is_significant);
  set_value (object, "calls_before", calls_before);
  set_value (object, "calls_after", calls_after);
  return object;
}

static void
set_total (json_object *object, const char *key,
           const struct comparison *comparison, const struct change *total)
{
  json_object_object_add (object, key,
                          set_change (json_object_new_object (), comparison,
                                      total, comparison->sides[BEFORE].calls,
                                      comparison->sides[AFTER].calls));
}

static json_object *
side_as_json (const struct comparison_side *side)
{
  json_object *object = json_object_new_object ();
  AUTO_FREE char *description = verdict_describe_side (side);
  json_set_text (object, "path", side->name);
  json_set_text (object, "program", side->latest->program);
  json_set_text (object, "description", description);
  json_set_count (object, "runs", side->sampled.runs);
  json_set_count (object, "samples", side->samples);
  set_value (object, "cpu_seconds", side->cpu.mean);
  return object;
}

static json_object *
function_as_json (const struct comparison *comparison,
                  const struct compared_function *function)
{
  json_object *object = json_object_new_object ();
  json_set_text (object, "name", function->name);
  json_set_text (object, "key", function->key);
  json_set_text (object, "only",
                 compared_is_absent (function, AFTER)    ? side_names[BEFORE]
                 : compared_is_absent (function, BEFORE) ? side_names[AFTER]
                                                         : NULL);
  return set_change (object, comparison, &function->self,
                     function->calls[BEFORE], function->calls[AFTER]);
}

static void
set_verdict (json_object *object, const struct verdict *verdict)
{
  json_object *gate = verdict->reason ? json_object_new_object () : NULL;
  json_set_text (object, "measure", verdict->measure);
  json_set_text (object, "trend", trend_name (verdict->trend));
  json_set_text (object, "verdict", verdict->text);
  json_object_object_add (object, "gate", gate);
  if (gate)
    {
      set_value (gate, "threshold", verdict->threshold);
      json_set_count (gate, "status", verdict->status);
      json_set_text (gate, "text", verdict->reason);
    }
  json_object *regressions = json_new_list (object, "regressions");
  if (verdict->status == GATE_FAILED)
    json_object_array_add (regressions, json_printable (verdict->reason));
}

/* Everything but the functions.  */
static json_object *
summary_as_json (const struct comparison *comparison,
                 const struct verdict *verdict)
{
  const struct comparison_side *sides = comparison->sides;
  json_object *object = json_object_new_object ();
  json_set_count (object, "gp_gmon_comparison", COMPARISON_VERSION);
  for (enum side side = BEFORE; side < SIDES; side++)
    json_object_object_add (object, side_names[side],
                            side_as_json (&sides[side]));
  json_set_text (object, "unit",
                 comparison->has_values ? sides[BEFORE].latest->unit : NULL);
  set_value (object, "step", comparison_step (comparison));
  set_flag (object, "changed",
            comparison->total.is_significant || comparison->significant_count);
  set_verdict (object, verdict);
  json_set_texts (object, "notes", &comparison->warnings);
  set_total (object, "total", comparison, &comparison->total);
  set_total (object, "sampled", comparison, &comparison->sampled);
  return object;
}

json_object *
comparison_as_json (const struct comparison *comparison,
                    const struct verdict *verdict)
{
  json_object *object = summary_as_json (comparison, verdict),
              *functions = json_new_list (object, "functions");
  VECTOR_FOR_EACH (function, &comparison->functions)
    if (function->self.is_significant || compared_calls_growth (function) != 0)
      json_object_array_add (functions,
                             function_as_json (comparison, function));
  return object;
}

/* The graph needs only proportions, so give VALUE in billionths of TABLE's
   total.  */
static uint64_t
share_of (const struct saved_table *table, double value)
{
  double share = value / table->total;
  return share > 0 ? (uint64_t)(fmin (share, 1) * 1e9) : 0;
}

static size_t
place_of (const struct comparison *comparison,
          const struct saved_function *part)
{
  const struct compared_function *function
      = map_find_text (&comparison->keys, part->key)->value;
  return (size_t)(function - comparison->functions.items);
}

/* Add what html/flows.js makes TABLE's graph from.  */
static void
add_graph (const struct comparison *comparison,
           const struct saved_table *table, json_object *object)
{
  const struct saved_function *parts = table->functions.items;
  number_list *inclusive = json_new_numbers (object, "inclusive"),
              *list = json_new_numbers (object, "edges");
  while (inclusive->count < comparison->functions.count)
    VECTOR_PUSH (inclusive, 0);
  VECTOR_FOR_EACH (part, &table->functions)
    inclusive->items[place_of (comparison, part)]
        += share_of (table, part->inclusive);
  VECTOR_FOR_EACH (edge, &table->edges)
    if (share_of (table, edge->inclusive))
      PUSH_RUN (list, place_of (comparison, &parts[edge->caller]),
                place_of (comparison, &parts[edge->callee]),
                share_of (table, edge->inclusive), edge->is_inferred);
}

void
comparison_write_page (const struct comparison *comparison,
                       const struct verdict *verdict, struct name_cache *names,
                       struct bytebuf *out)
{
  AUTO_JSON json_object *data = summary_as_json (comparison, verdict);
  json_object *functions = json_new_list (data, "functions");
  VECTOR_FOR_EACH (function, &comparison->functions)
    {
      json_object *entry = function_as_json (comparison, function);
      json_object_object_del (entry, "key");
      json_set_text (entry, "label",
                     name_cache_name (names, function->name, NAMES_SHORT));
      json_object_array_add (functions, entry);
    }
  for (enum side side = BEFORE; side < SIDES; side++)
    add_graph (comparison, comparison->sides[side].latest,
               json_object_object_get (data, side_names[side]));
  html_page_write (PAGE_COMPARE, data, out);
}
