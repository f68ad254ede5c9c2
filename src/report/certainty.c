/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "report/certainty.h"

#include "base/sort.h"

enum
{
  /* A range is wide if it spans this much of the total.  */
  WIDE_PERCENT = 25,
  ESTIMATES_NAMED = 3
};

/* Add AMOUNT to FUNCTION's upper bound, which stays within TOTAL.  */
static void
widen (struct table_function *function, uint64_t amount, uint64_t total)
{
  function->inclusive_max = min_u64 (function->inclusive_max + amount, total);
}

/* An inlined function has its own instructions' samples for certain.  */
static void
add_inlined_samples (struct function_list *functions,
                     const struct call_tree *tree)
{
  const struct call_node *nodes = tree->nodes.items;
  AUTO_FREE size_t *last_leaf = XCNEWVEC (size_t, functions->count);
  for (size_t leaf = 1; leaf < tree->nodes.count; leaf++)
    for (size_t i = leaf; i && functions->items[nodes[i].function].is_inlined;
         i = nodes[i].parent)
      if (last_leaf[nodes[i].function] != leaf)
        {
          struct table_function *inlined
              = &functions->items[nodes[i].function];
          inlined->inclusive_min += nodes[leaf].self;
          inlined->inclusive_max += nodes[leaf].self;
          last_leaf[nodes[i].function] = leaf;
        }
}

/* It may also have all the time of what it calls.  Each recorded call is a
   sample of the metric of calls, under the inlined frames that made it.  */
static void
add_inlined_calls (struct function_list *functions,
                   const struct profile *profile, uint64_t total)
{
  CLEANUP (uid_table_deinit) struct uid_table pairs = { 0 };
  VECTOR_FOR_EACH (sample, &profile->samples)
    for (stack_uid stack = sample->callers;
         sample->metric == METRIC_CALLS && stack >= STACK_FIRST
         && functions->items[functions->of_stack[stack]].is_inlined;
         stack = uid_table_frame (&profile->stacks, stack)->parent)
      {
        uint32_t caller = functions->of_stack[stack],
                 callee = functions->of_leaf[sample->leaf];
        stack_uid unused = uid_table_end (&pairs);
        if (uid_table_push (&pairs, STACK_EMPTY, caller, callee) == unused)
          widen (&functions->items[caller],
                 functions->items[callee].inclusive_max, total);
      }
}

/* Return the time that calls without an arc may lead to.  */
static uint64_t
apply_facts (struct function_list *functions, const struct profile *profile,
             uint64_t total)
{
  uint64_t unrecorded = 0;
  VECTOR_FOR_EACH (function, functions)
    {
      const struct function_facts *facts
          = function->module ? NULL
                             : profile_facts_at (profile, function->start);
      if (!facts)
        {
          function->inclusive_max = function->is_inlined ? 0 : total;
          continue;
        }
      function->inclusive_min = facts->inclusive_min;
      function->inclusive_max = min_u64 (facts->inclusive_max, total);
      function->is_startup = facts->is_startup;
      function->is_outside_range = facts->is_outside_range;
      function->has_arc = facts->has_arc;
      function->has_uncounted_calls = function->calls && facts->may_miss_calls;
      if (!facts->is_startup
          && (!function->calls || function->has_uncounted_calls))
        unrecorded = min_u64 (unrecorded + function->inclusive_max, total);
    }
  return unrecorded;
}

/* True stacks are exact, except for the frames that were cut off.  */
static void
fill_from_true_stacks (struct function_list *functions, uint64_t total)
{
  uint64_t truncated = 0;
  VECTOR_FOR_EACH (function, functions)
    if (function->module == NO_MODULE && function->start == TRUNCATED_ADDRESS)
      truncated = function->inclusive;
  VECTOR_FOR_EACH (function, functions)
    {
      function->inclusive_min = function->inclusive_max = function->inclusive;
      widen (function, truncated, total);
    }
}

void
certainty_fill (struct function_list *functions, const struct call_tree *tree,
                const struct profile *profile, uint64_t total)
{
  if (profile->has_timeline)
    {
      fill_from_true_stacks (functions, total);
      return;
    }
  uint64_t unrecorded = apply_facts (functions, profile, total);
  add_inlined_samples (functions, tree);
  add_inlined_calls (functions, profile, total);
  VECTOR_FOR_EACH (function, functions)
    {
      widen (function, function->is_inlined ? unrecorded : 0, total);
      /* An estimate falls outside only where its stacks lack frames: when they
         are cut, or hold recorded calls alone.  */
      function->inclusive_min
          = max_u64 (min_u64 (function->inclusive_min, function->inclusive),
                     function->self);
      function->inclusive_max
          = max_u64 (function->inclusive_max, function->inclusive);
    }
}

static double
percent (uint64_t part, uint64_t total)
{
  return 100 * (double)part / (double)total;
}

static int
compare_estimates (const void *first, const void *second)
{
  const struct table_function *const *a = first, *const *b = second;
  return (*a)->inclusive != (*b)->inclusive
             ? compare_u64 ((*b)->inclusive, (*a)->inclusive)
             : compare_u64 ((uintptr_t)*a, (uintptr_t)*b);
}

void
certainty_describe (const struct function_list *functions, uint64_t total,
                    note_list *notes)
{
  AUTO_VECTOR VECTOR (const struct table_function *) wide = { 0 };
  VECTOR_FOR_EACH (function, functions)
    if (function->inclusive && function->module == 0 && !function->is_startup
        && percent (function->inclusive_max - function->inclusive_min, total)
               >= WIDE_PERCENT)
      VECTOR_PUSH (&wide, function);
  VECTOR_QSORT (&wide, compare_estimates);

  CLEANUP (text_list_deinit) text_list parts = { 0 };
  for (size_t i = 0; i < min_u64 (wide.count, ESTIMATES_NAMED); i++)
    {
      const struct table_function *function = wide.items[i];
      const char *name = function_short_name (function);
      text_list_add (&parts, "`%s` %.0f%%: between %.0f%% and %.0f%%", name,
                     percent (function->inclusive, total),
                     percent (function->inclusive_min, total),
                     percent (function->inclusive_max, total));
    }
  AUTO_FREE char *list = text_list_join (&parts, "; ");
  if (parts.count)
    note_add (notes, NOTE_UNCERTAIN, "%s.", list);
}
