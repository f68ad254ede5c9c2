#include "report/export/comparison.h"

#include <math.h>

#include "base/map.h"
#include "model/short_name.h"
#include "report/export/html_page.h"
#include "report/table.h"

enum
{
  COMPARISON_VERSION = 1
};

static const char *const side_names[SIDES] = { "before", "after" };

/* NAN stands for null.  */
static void
set_value (json_object *object, const char *key, double value)
{
  if (isnan (value))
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
  bool known = comparison->has_values;
  set_value (object, "before", known ? change->before.mean : NAN);
  set_value (object, "after", known ? change->after.mean : NAN);
  set_value (object, "difference", known ? change->difference : NAN);
  set_value (object, "margin", known ? change->margin : NAN);
  set_flag (object, "changed", change->is_significant);
  set_value (object, "calls_before", calls_before);
  set_value (object, "calls_after", calls_after);
  return object;
}

static json_object *
side_as_json (const struct comparison_side *side)
{
  json_object *object = json_object_new_object ();
  json_set_text (object, "path", side->name);
  json_set_text (object, "program", side->program);
  json_set_count (object, "runs", side->total.runs);
  json_set_count (object, "samples", side->samples);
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
                 function->is_present[BEFORE] == function->is_present[AFTER]
                     ? NULL
                     : side_names[function->is_present[AFTER]]);
  return set_change (object, comparison, &function->self,
                     function->calls[BEFORE], function->calls[AFTER]);
}

/* Everything but the functions.  */
static json_object *
summary_as_json (const struct comparison *comparison,
                 const text_list *regressions)
{
  const struct comparison_side *sides = comparison->sides;
  json_object *object = json_object_new_object ();
  json_set_count (object, "gp_gmon_comparison", COMPARISON_VERSION);
  for (enum side side = BEFORE; side < SIDES; side++)
    json_object_object_add (object, side_names[side],
                            side_as_json (&sides[side]));
  json_set_text (object, "unit",
                 comparison->has_values ? sides[BEFORE].unit : NULL);
  set_flag (object, "changed",
            comparison->total.is_significant || comparison->significant_count);
  json_set_texts (object, "regressions", regressions);
  json_set_texts (object, "notes", &comparison->warnings);
  json_object_object_add (object, "total",
                          set_change (json_object_new_object (), comparison,
                                      &comparison->total, sides[BEFORE].calls,
                                      sides[AFTER].calls));
  return object;
}

json_object *
comparison_as_json (const struct comparison *comparison,
                    const text_list *regressions)
{
  json_object *object = summary_as_json (comparison, regressions),
              *functions = json_new_list (object, "functions");
  VECTOR_FOR_EACH (function, &comparison->functions)
    if (function->self.is_significant || compared_calls_growth (function) != 0)
      json_object_array_add (functions,
                             function_as_json (comparison, function));
  return object;
}

/* The graph needs only proportions, so give a value in billionths of the
   side's total.  Reading a side has not checked these members.  */
static uint64_t
share_of (const struct comparison_side *side, json_object *entry)
{
  double share
      = json_object_get_double (json_object_object_get (entry, "inclusive"))
        / side->total.mean / side->total.runs;
  return share > 0 ? (uint64_t)(fmin (share, 1) * 1e9) : 0;
}

/* Return the entry in KEYS for the function at one END of EDGE; or NULL.  */
static const struct map_entry *
end_of (const struct comparison_side *side, const struct map *keys,
        json_object *edge, const char *end)
{
  json_object *index = json_object_object_get (edge, end);
  return json_object_is_type (index, json_type_int)
                 && json_object_get_uint64 (index) < side->functions.count
             ? map_find_text (
                 keys,
                 side->functions.items[json_object_get_uint64 (index)].key)
             : NULL;
}

/* Add what html/flows.js makes SIDE's graph from, for the functions in KEYS.
 */
static void
add_graph (const struct comparison_side *side, const struct map *keys,
           json_object *object)
{
  json_object *functions = json_object_object_get (side->table, "functions"),
              *edges = json_object_object_get (side->table, "edges");
  number_list *inclusive = json_new_numbers (object, "inclusive"),
              *list = json_new_numbers (object, "edges");
  while (inclusive->count < keys->entries.count)
    VECTOR_PUSH (inclusive, 0);
  for (size_t i = 0; i < side->functions.count; i++)
    inclusive
        ->items[map_find_text (keys, side->functions.items[i].key)->number]
        += share_of (side, json_object_array_get_idx (functions, i));

  for (size_t i = 0; json_object_is_type (edges, json_type_array)
                     && i < json_object_array_length (edges);
       i++)
    {
      json_object *edge = json_object_array_get_idx (edges, i);
      const struct map_entry *caller = end_of (side, keys, edge, "caller"),
                             *callee = end_of (side, keys, edge, "callee");
      const char *kind
          = json_object_get_string (json_object_object_get (edge, "kind"));
      uint64_t share = share_of (side, edge);
      if (caller && callee && share)
        PUSH_RUN (list, caller->number, callee->number, share,
                  kind && strcmp (kind, edge_kind_name (EDGE_INFERRED)) == 0);
    }
}

void
comparison_write_page (const struct comparison *comparison,
                       const text_list *regressions, struct bytebuf *out)
{
  AUTO_JSON json_object *data = summary_as_json (comparison, regressions);
  json_object *functions = json_new_list (data, "functions");
  CLEANUP (map_deinit) struct map keys = { 0 };
  VECTOR_FOR_EACH (function, &comparison->functions)
    {
      json_object *entry = function_as_json (comparison, function);
      AUTO_FREE char *label = short_name_of_text (function->name);
      json_object_object_del (entry, "key");
      json_set_text (entry, "label", label);
      json_object_array_add (functions, entry);
      map_insert_text (&keys, function->key);
    }
  for (enum side side = BEFORE; side < SIDES; side++)
    add_graph (&comparison->sides[side], &keys,
               json_object_object_get (data, side_names[side]));
  html_page_write (PAGE_COMPARE, data, out);
}
