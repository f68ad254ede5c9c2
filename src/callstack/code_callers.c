/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Callers for the functions that have no recorded one, from the code.
   Functions are searched in order of weight, as in Dijkstra's algorithm, first
   from main and the recorded calls.  What ran and is still unreached was
   called through a table.  It gets no caller, and only its direct callees are
   placed under it: a chain of unsampled functions from there would be a guess.
 */

#include <math.h>

#include "base/heap.h"
#include "callstack/run.h"
#include "callstack/tuning.h"

/* A link's share for a weight of one sample.  */
static const double SHARE_OF_SAMPLE = 1e6;

/* What is known of a function.  */
struct function_state
{
  float weight; /* Unless it has run: how likely that is, in samples.  */
  bool has_run; /* It is in the graph, or a library was given it to call.  */
  bool is_node, is_parallel;
  bool is_placed;   /* It needs no caller from the code.  */
  bool is_profiler; /* Only set if it has run.  */
  bool is_address_taken, is_searched, is_useful;
};

struct caller_search
{
  const struct image *image;
  struct recorded_run *run;
  const weight_list *weights;
  uint64_t *before;   /* The sum of the weights before each, and of all.  */
  double sample_size; /* The weight of a sample in each run of the program.  */
  struct function_state *states; /* For each function.  */

  /* The functions to search: those that have run, and then the others, the
     heaviest first.  */
  VECTOR (const struct function *) ran;
  heap queue;

  uint64_t budget;
  size_t unreached;       /* Functions that ran and still need a caller.  */
  double min_weight;      /* Unsampled functions must be heavier than this.  */
  size_t reference_count; /* Of the function that is being searched.  */
  link_list links;
};

static void
sum_weights (struct caller_search *search)
{
  struct recorded_run *run = search->run;
  const weight_list *weights
      = &run->graph.weights[graph_main_metric (&run->graph) % METRIC_LIMIT];
  uint64_t *before = ARENA_NEW (&run->arena, uint64_t, weights->count + 1);
  for (size_t i = 0; i < weights->count; i++)
    before[i + 1] = before[i] + weights->items[i].value;
  uint64_t total = max_u64 (before[weights->count], 1);
  uint64_t samples = recording_totals (&run->recording).samples;
  search->weights = weights;
  search->before = before;
  search->sample_size = (samples ? (double)total / (double)samples : 1)
                        * (double)graph_runs (&run->graph);
}

static double
samples_between (const struct caller_search *search, uint64_t start,
                 uint64_t end)
{
  size_t first = start ? VECTOR_RANK (search->weights, address, start - 1) : 0;
  size_t last = VECTOR_RANK (search->weights, address, end - 1);
  return (double)(search->before[last] - search->before[first])
         / search->sample_size;
}

static struct function_state *
state_of (const struct caller_search *search, const struct function *function)
{
  return &search->states[function - search->image->functions.items];
}

/* How often SITE in CALLER ran, in samples.  */
static double
site_weight (const struct caller_search *search, const struct function *caller,
             uint64_t site)
{
  const struct function_state *state = state_of (search, caller);
  if (!state->has_run)
    return state->weight / sqrt ((double)search->reference_count);
  uint64_t start
      = site - min_u64 (site - caller->start, (uint64_t)NEARBY_BYTES);
  uint64_t end = site + min_u64 (caller->end - site, (uint64_t)NEARBY_BYTES);
  double weight = samples_between (search, start, end)
                  + FUNCTION_SAMPLE_FRACTION
                        * samples_between (search, caller->start, caller->end)
                  + BASE_SITE_WEIGHT;
  return search->run->has_threads && !state->is_parallel
             ? SERIAL_SITE_FACTOR * weight
             : weight;
}

/* Queue FUNCTION, which a site of this WEIGHT leads to.  Those that have run
   come before all others.  */
static void
offer (struct caller_search *search, const struct function *function,
       double weight)
{
  struct function_state *state = state_of (search, function);
  weight = state->has_run
               ? 1
               : fmin (INHERITED_FRACTION * weight, MAX_UNSAMPLED_WEIGHT);
  if (weight <= search->min_weight || (float)weight <= state->weight)
    return;
  state->weight = (float)weight;
  if (state->has_run)
    VECTOR_PUSH (&search->ran, function);
  else
    heap_push (&search->queue, -weight, (uint32_t)(state - search->states));
}

static void
add_link (struct caller_search *search, const struct function *caller,
          const struct reference *reference)
{
  struct function_state *callee = state_of (search, reference->target);
  if (callee->is_placed
      || callee->is_profiler != state_of (search, caller)->is_profiler)
    return;
  double weight = site_weight (search, caller, reference->site);
  double share = fmin (1 + SHARE_OF_SAMPLE * weight, MAX_SHARE);
  callee->is_parallel |= state_of (search, caller)->is_parallel;
  callee->is_address_taken |= !reference_is_branch (reference);
  /* Once every function has a caller, only alternatives to the last are of
     use.  */
  if (callee->is_node && callee->weight <= 0 && !callee->is_profiler
      && --search->unreached == 0)
    search->min_weight
        = fmax (search->min_weight,
                MAX_UNSAMPLED_WEIGHT * state_of (search, caller)->weight);
  offer (search, reference->target, weight);
  VECTOR_PUSH (&search->links,
               (struct link){ reference->site, reference->target->start, 0,
                              (uint64_t)share });
}

/* A stub matters only if it was sampled, and a branch to a function that
   counts its calls would have left an arc.  */
static bool
may_have_run (const struct caller_search *search,
              const struct reference *reference)
{
  const struct function *target = reference->target;
  return state_of (search, target)->has_run
         || (target->kind != FUNCTION_STUB
             && (!reference_is_branch (reference)
                 || !calls_are_counted (search->run, target)));
}

/* A function that calls mcount, is in no arc and is no known callback most
   likely never ran.  If its address is taken, it may still hand over others.
 */
static void
search_function (struct caller_search *search, const struct function *caller)
{
  const struct function_state *state = state_of (search, caller);
  bool is_doubtful
      = !state->has_run && calls_are_counted (search->run, caller);
  if ((is_doubtful && !state->is_address_taken)
      || function_is_profiler (caller) != state->is_profiler)
    return;
  const reference_list *references
      = references_of (search->run->cache, caller);
  search->reference_count = 0;
  VECTOR_FOR_EACH (reference, references)
    search->reference_count += reference->target != NULL;
  VECTOR_FOR_EACH (reference, references)
    if (reference->target
        && (is_doubtful ? !reference_is_branch (reference)
                              && state_of (search, reference->target)->is_node
                        : may_have_run (search, reference)))
      add_link (search, caller, reference);
}

static void
search_queue (struct caller_search *search)
{
  while (search->ran.count || search->queue.count)
    {
      const struct function *function
          = search->ran.count
                ? search->ran.items[--search->ran.count]
                : &search->image->functions.items[heap_pop (&search->queue)];
      struct function_state *state = state_of (search, function);
      if (state->is_searched || function->kind == FUNCTION_STUB
          || (!state->has_run
              && (!search->budget
                  || state->weight <= (float)search->min_weight)))
        continue;
      state->is_searched = true;
      if (!state->has_run)
        search->budget
            -= min_u64 (search->budget, function->end - function->start);
      search_function (search, function);
    }
}

static void
place (struct caller_search *search, const struct function *function)
{
  if (function)
    state_of (search, function)->is_placed = true;
}

/* Return whether any function that ran needs a caller.  The tree ends at main,
   or at its recorded caller.  */
static bool
mark_nodes (struct caller_search *search, const struct graph *graph)
{
  const struct span *nodes = graph->nodes.items;
  const struct function *start = search->run->main;
  VECTOR_FOR_EACH (edge, &graph->edges)
    {
      const struct function *callee = nodes[edge->callee].function;
      place (search, edge_carries_time (edge) ? callee : NULL);
      if (start && callee == start && edge->caller != NODE_OUTSIDE)
        place (search, nodes[edge->caller].function);
    }
  /* A program has run its main function or, without one, its entry point.  */
  if (!start)
    start = image_function_at (
        search->image, target_code_address (&search->image->target,
                                            search->image->landmarks.entry));
  if (start)
    *state_of (search, start)
        = (struct function_state){ .has_run = true, .is_placed = true };
  bool is_needed = false;
  VECTOR_FOR_EACH (node, &graph->nodes)
    if (node->function)
      {
        struct function_state *state = state_of (search, node->function);
        state->has_run = state->is_node = true;
        state->is_profiler = function_is_profiler (node->function);
        is_needed |= !state->is_placed;
        search->unreached += !state->is_placed && !state->is_profiler;
      }
  return is_needed;
}

/* Mark the functions that threads run, with all their recorded callees.  */
static void
mark_callbacks (struct caller_search *search, const struct graph *graph)
{
  AUTO_VECTOR VECTOR (const struct function *) parallel = { 0 };
  VECTOR_FOR_EACH (callback, &search->run->callbacks)
    {
      state_of (search, callback->function)->has_run |= callback->calls > 0;
      if (callback->is_parallel)
        VECTOR_PUSH (&parallel, callback->function);
    }
  while (parallel.count)
    {
      const struct function *function = parallel.items[--parallel.count];
      if (!function || state_of (search, function)->is_parallel)
        continue;
      state_of (search, function)->is_parallel = true;
      for (size_t i = VECTOR_RANK (&graph->edges, site, function->end - 1);
           i-- > 0 && graph->edges.items[i].site >= function->start;)
        VECTOR_PUSH (
            &parallel,
            graph->nodes.items[graph->edges.items[i].callee].function);
    }
}

static void
search_all (struct caller_search *search)
{
  search->min_weight = MIN_UNSAMPLED_WEIGHT;
  search->budget = search->unreached ? UNSAMPLED_BUDGET : 0;
  VECTOR_FOR_EACH (function, &search->image->functions)
    if (state_of (search, function)->is_placed)
      offer (search, function, 1);
  search_queue (search);

  search->budget = 0;
  VECTOR_FOR_EACH (function, &search->image->functions)
    if (state_of (search, function)->has_run)
      offer (search, function, 1);
  search_queue (search);
}

/* Keep the links that lead to a function that ran, by marking their callers in
   turn.  */
static void
keep_useful_links (struct caller_search *search, link_list *links)
{
  const link_list *found = &search->links;
  AUTO_VECTOR VECTOR (uint64_t) marked = { 0 };
  VECTOR_SORT (&search->links, callee);
  VECTOR_FOR_EACH (function, &search->image->functions)
    if (state_of (search, function)->is_node)
      VECTOR_PUSH (&marked, function->start);
  while (marked.count)
    {
      uint64_t callee = marked.items[--marked.count];
      for (size_t i = VECTOR_RANK (found, callee, callee);
           i-- > 0 && found->items[i].callee == callee;)
        {
          const struct function *caller
              = image_function_at (search->image, found->items[i].site);
          struct function_state *state = state_of (search, caller);
          VECTOR_PUSH (links, found->items[i]);
          if (!state->is_node && !state->is_useful)
            VECTOR_PUSH (&marked, caller->start);
          state->is_useful = true;
        }
    }
}

void
code_callers_link (struct recorded_run *run)
{
  struct caller_search search
      = { .image = run->image,
          .run = run,
          .states = ARENA_NEW (&run->arena, struct function_state,
                               run->image->functions.count) };
  if (!run->cache->set || !mark_nodes (&search, &run->graph))
    return;

  mark_callbacks (&search, &run->graph);
  sum_weights (&search);
  search_all (&search);
  keep_useful_links (&search, &run->links);
  free (search.queue.items);
  free (search.ran.items);
  free (search.links.items);
}
