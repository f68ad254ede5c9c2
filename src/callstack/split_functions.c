/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The compiler splits parts from a function that no arc leads to: NAME.cold,
   reached by a jump, and NAME._omp_fn.N, run by the OpenMP library.  */

#include "callstack/run.h"

/* Evidence that a function of the right name is a part's parent; more is
   better.  */
enum
{
  IS_GLOBAL = 1,
  SAME_UNIT = 2,
  HAS_RUN = 4,
  JUMPS_TO_PART = 8
};

struct part
{
  const struct function *function;
  struct part *next; /* Of the parts whose parents have the same name.  */
  unsigned evidence;
  uint64_t site;
  bool is_left_to_code;
};

/* Return the length of the parent's name, or 0 if FUNCTION is no part.
   NAME._omp_fn.0.cold is a part of NAME._omp_fn.0.  */
static size_t
parent_name_length (const struct function *function, bool *is_parallel)
{
  if (!function || !strchr (function->name, '.'))
    return 0;
  const char *cold = strstr (function->name, ".cold");
  *is_parallel = !cold || (cold[5] != '\0' && cold[5] != '.');
  const char *suffix
      = *is_parallel ? strstr (function->name, "._omp_fn.") : cold;
  return suffix ? (size_t)(suffix - function->name) : 0;
}

/* The jump to a cold part is the nearest thing to a call site.  */
static void
consider (struct part *part, const struct function *parent,
          const reference_list *references, bool has_run)
{
  const struct function *function = part->function;
  unsigned evidence = parent->unit == function->unit ? SAME_UNIT
                      : parent->unit                 ? 0
                                                     : IS_GLOBAL;
  uint64_t site = parent->start;
  VECTOR_FOR_EACH (reference, references)
    if (reference->operand >= function->start
        && reference->operand < function->end)
      {
        evidence |= JUMPS_TO_PART;
        site = reference->site;
        break;
      }
  /* A local function of another source file only shares the name.  */
  if (evidence && (evidence |= has_run ? HAS_RUN : 0) > part->evidence)
    {
      part->evidence = evidence;
      part->site = site;
    }
}

void
split_functions_link (struct recorded_run *run)
{
  const struct graph *graph = &run->graph;
  struct part *parts
      = ARENA_NEW (&run->arena, struct part, graph->nodes.count);
  CLEANUP (map_deinit) struct map by_name = { 0 };
  bool has_parts = false;
  for (size_t i = 0; i < graph->nodes.count; i++)
    {
      const struct function *function = graph->nodes.items[i].function;
      bool is_parallel;
      size_t length = parent_name_length (function, &is_parallel);
      if (!length)
        continue;
      has_parts = true;
      parts[i].function = function;
      /* The code shows better who starts a parallel body: the function that it
         is named after may have been inlined.  */
      if ((parts[i].is_left_to_code = is_parallel && run->cache->set))
        continue;
      struct map_entry *entry = map_insert (&by_name, function->name, length);
      parts[i].next = entry->value;
      entry->value = &parts[i];
    }
  if (!has_parts)
    return;
  VECTOR_FOR_EACH (function, &run->image->functions)
    {
      const struct map_entry *entry
          = map_find (&by_name, function->name, strlen (function->name));
      for (struct part *part = entry ? entry->value : NULL; part;
           part = part->next)
        consider (part, function, references_of (run->cache, function),
                  run_use (run, function)->is_node);
    }
  VECTOR_FOR_EACH (link, &run->links)
    {
      const struct part *part = &parts[graph_node_at (graph, link->callee)];
      if (part->evidence || part->is_left_to_code)
        link->share = 0;
    }
  for (size_t i = 0; i < graph->nodes.count; i++)
    if (parts[i].evidence)
      VECTOR_PUSH (
          &run->links,
          (struct link){ parts[i].site, parts[i].function->start, 0, 1 });
}
