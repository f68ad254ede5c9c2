/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "report/table.h"

#include <inttypes.h>

#include "base/sort.h"
#include "report/certainty.h"

static uint64_t
edge_key (uint32_t caller, uint32_t callee)
{
  return (uint64_t)caller << 32 | callee;
}

/* NUMBERS has the edges in the order in which they are met.  */
static uint32_t
edge_number (struct table *table, struct uid_table *numbers, uint32_t caller,
             uint32_t callee)
{
  uint32_t number = uid_table_number (numbers, caller, callee);
  if (number == table->edges.count)
    VECTOR_PUSH (&table->edges,
                 (struct table_edge){
                     .key = edge_key (caller, callee), caller, callee });
  return number;
}

/* The stacks of every metric have edges, but only calls count them.  */
static void
find_edges (struct table *table, struct uid_table *numbers)
{
  const struct profile *profile = table->profile;
  const uint32_t *of_stack = table->functions.of_stack;
  for (stack_uid stack = STACK_FIRST; stack < uid_table_end (&profile->stacks);
       stack++)
    {
      stack_uid parent = uid_table_frame (&profile->stacks, stack)->parent;
      if (of_stack[stack] != NO_FUNCTION && parent != STACK_EMPTY)
        edge_number (table, numbers, of_stack[parent], of_stack[stack]);
    }
  VECTOR_FOR_EACH (sample, &profile->samples)
    if (sample->callers != STACK_EMPTY)
      {
        uint32_t edge = edge_number (table, numbers, of_stack[sample->callers],
                                     table->functions.of_leaf[sample->leaf]);
        if (sample->metric == METRIC_CALLS)
          table->edges.items[edge].calls += sample->value;
      }
}

static enum edge_kind
kind_of (const struct table *table, const struct table_edge *edge)
{
  const struct table_function *callee = &table->functions.items[edge->callee];
  if (callee->is_inlined)
    return EDGE_INLINED;
  bool is_sampled = callee->has_arc && !callee->calls;
  return edge->calls || is_sampled || table->profile->has_timeline
             ? EDGE_RECORDED
             : EDGE_INFERRED;
}

static void
add_edges (struct table *table)
{
  CLEANUP (uid_table_deinit) struct uid_table numbers = { 0 };
  find_edges (table, &numbers);

  /* The roots have no edge, so they form one further group.  */
  const struct call_node *nodes = table->tree.nodes.items;
  uint32_t roots = (uint32_t)table->edges.count;
  AUTO_FREE uint32_t *groups = XNEWVEC (uint32_t, table->tree.nodes.count);
  for (size_t i = 1; i < table->tree.nodes.count; i++)
    groups[i] = nodes[i].parent ? edge_number (table, &numbers,
                                               nodes[nodes[i].parent].function,
                                               nodes[i].function)
                                : roots;
  for (size_t i = 1; i < table->tree.nodes.count; i++)
    if (groups[i] != roots)
      table->edges.items[groups[i]].self += nodes[i].self;

  AUTO_FREE uint64_t *sums
      = call_tree_sum_groups (&table->tree, groups, roots + 1);
  VECTOR_FOR_EACH (edge, &table->edges)
    {
      edge->inclusive = sums[edge - table->edges.items];
      edge->kind = kind_of (table, edge);
    }
  VECTOR_SORT (&table->edges, key);
}

static void
add_inclusive_values (struct table *table)
{
  const struct call_tree *tree = &table->tree;
  AUTO_FREE uint32_t *groups = XNEWVEC (uint32_t, tree->nodes.count);
  for (size_t i = 1; i < tree->nodes.count; i++)
    groups[i] = tree->nodes.items[i].function;
  AUTO_FREE uint64_t *sums
      = call_tree_sum_groups (tree, groups, table->functions.count);
  VECTOR_FOR_EACH (function, &table->functions)
    function->inclusive = sums[function - table->functions.items];
  certainty_fill (&table->functions, tree, table->profile, table->total);
}

static int
compare_lines (const void *first, const void *second)
{
  const struct table_line *a = first, *b = second;
  if (a->function != b->function)
    return compare_u64 (a->function, b->function);
  int order = strcmp (a->file, b->file);
  return order ? order : compare_u64 (a->line, b->line);
}

static void
merge_equal_lines (table_line_list *lines)
{
  size_t kept = 0;
  VECTOR_QSORT (lines, compare_lines);
  VECTOR_FOR_EACH (line, lines)
    if (kept && compare_lines (&lines->items[kept - 1], line) == 0)
      lines->items[kept - 1].self += line->self;
    else
      lines->items[kept++] = *line;
  lines->count = kept;
}

void
table_list_lines (const struct table *table, uint32_t metric,
                  table_line_list *lines)
{
  const struct profile *profile = table->profile;
  stack_uid end = uid_table_end (&profile->leaves);
  AUTO_FREE uint64_t *values = XCNEWVEC (uint64_t, end);
  VECTOR_FOR_EACH (sample, &profile->samples)
    if (sample->metric == metric)
      values[sample->leaf] += sample->value;
  for (stack_uid leaf = STACK_FIRST; leaf < end; leaf++)
    {
      const struct frame *frame = uid_table_frame (&profile->leaves, leaf);
      const struct line_row *row
          = values[leaf]
                ? profile_line_at (profile, frame->module, frame->address)
                : NULL;
      if (row)
        VECTOR_PUSH (lines,
                     (struct table_line){
                         table->functions.of_leaf[leaf], row->line,
                         profile_line_path (profile, frame->module, row),
                         values[leaf] });
    }
  merge_equal_lines (lines);
}

static bool
has_inclusive (const struct profile *profile)
{
  return profile->stacks.frames.count
         || (!profile->has_timeline && profile->modules.count
             && profile->modules.items[0]->has_code);
}

void
table_init (struct table *table, const struct profile *profile)
{
  table->profile = profile;
  table->metric = profile_main_metric (profile);
  table->has_inclusive = has_inclusive (profile);
  function_list_init (&table->functions, profile, table->metric);
  VECTOR_FOR_EACH (function, &table->functions)
    {
      table->total += function->self;
      table->calls += function->calls;
    }
  call_tree_init (&table->tree, profile, &table->functions, table->metric);
  add_inclusive_values (table);
  add_edges (table);
  table_list_lines (table, table->metric, &table->lines);
}

void
table_deinit (struct table *table)
{
  function_list_deinit (&table->functions);
  free (table->edges.items);
  free (table->lines.items);
  call_tree_deinit (&table->tree);
}

/* The moments cover only the program's real functions, with their inlined
   code. So the deviation is scaled to the value, and the total's is the
   fallback.  */
double
table_deviation (const struct table *table,
                 const struct table_function *function)
{
  const struct run_statistics *runs = &table->profile->runs;
  const struct map_entry *entry
      = runs->count > 1 && function && function->module == 0 ? map_find (
            &runs->functions, &function->start, sizeof function->start)
                                                             : NULL;
  const struct moments *moments = entry ? entry->value : &runs->total;
  double value = (double)(function ? function->self : table->total);
  return moments->sum > 0
             ? moments_deviation (moments, runs->count) * value / moments->sum
             : 0;
}

uint64_t
table_sample_size (const struct table *table)
{
  uint64_t samples = max_u64 (table->profile->sample_count, 1);
  return table->metric == METRIC_TIME ? (table->total + samples / 2) / samples
                                      : 1;
}

int
table_decimals (const struct table *table)
{
  int decimals = 2;
  uint64_t period = table_sample_size (table);
  for (uint64_t step = MICROSECONDS_PER_SECOND / 100;
       table->metric == METRIC_TIME && period && period < step; step /= 10)
    decimals++;
  return decimals;
}

/* The quarter of a microsecond makes a half round up, as it does on a page. */
char *
table_format_value (const struct table *table, uint64_t value)
{
  return table->metric == METRIC_TIME
             ? xasprintf ("%.*f", table_decimals (table),
                          ((double)value + 0.25) / MICROSECONDS_PER_SECOND)
             : xasprintf ("%" PRIu64, value);
}

const struct table_edge *
table_find_edge (const struct table *table, uint32_t caller, uint32_t callee)
{
  uint64_t key = edge_key (caller, callee);
  size_t rank = VECTOR_RANK (&table->edges, key, key);
  return rank && table->edges.items[rank - 1].key == key
             ? &table->edges.items[rank - 1]
             : NULL;
}

const char *
edge_kind_name (enum edge_kind kind)
{
  static const char *const names[] = { [EDGE_RECORDED] = "recorded",
                                       [EDGE_INFERRED] = "inferred",
                                       [EDGE_INLINED] = "inlined" };
  return names[kind];
}
