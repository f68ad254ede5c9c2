#include "callstack/callbacks.h"

#include <math.h>

#include "base/sort.h"
#include "callstack/tuning.h"

/* The flags of a function.  */
enum
{
  USE_RAN = 1,
  USE_HAS_ARC = 2,
  USE_HAS_POINTER_ARC = 4, /* A recorded call explains a taken address.  */
  USE_QUEUED = 8,
  USE_CALLED_BACK = 16
};

static const struct receiver THREAD
    = { "", CALLS_AT_ONCE, THREAD_CALLS, true, true },
    UNKNOWN = { "", CALLS_AT_ONCE, CALLBACK_CALLS, false, false };

static unsigned char *
uses_of (const struct callbacks *callbacks, const struct function *function)
{
  return &callbacks->uses[function - callbacks->cache->image->functions.items];
}

static const struct reference *
call_to_mcount (struct callbacks *callbacks, const struct function *function)
{
  return mcount_call (callbacks->cache, &callbacks->code, function,
                      callbacks->mcount);
}

/* A function that ran without an arc was called by a library, or lost its arc
   in a race between threads.  */
bool
callbacks_is_counted (struct callbacks *callbacks,
                      const struct function *function)
{
  unsigned uses = function ? *uses_of (callbacks, function) : USE_RAN;
  return uses & USE_HAS_ARC
         || (!(uses & USE_RAN) && call_to_mcount (callbacks, function));
}

bool
callbacks_may_miss_calls (struct callbacks *callbacks,
                          const struct function *function)
{
  return !callbacks_is_counted (callbacks, function)
         || (callbacks->cache->image->has_libraries
             && !(*uses_of (callbacks, function) & USE_HAS_POINTER_ARC));
}

const struct function *
callbacks_export (const struct callbacks *callbacks,
                  const struct dynamic_symbol *symbol)
{
  const struct image *image = callbacks->cache->image;
  return symbol->is_export ? image_function_at (
             image, target_code_address (&image->target, symbol->address))
                           : NULL;
}

struct finder
{
  struct callbacks *callbacks;
  const struct graph *graph;
  const struct ran_functions *ran;
  double runs;
  double sample_time;                     /* In microseconds, rounded up.  */
  VECTOR (const struct function *) queue; /* Their code is to be searched.  */
};

/* Whether the call at SITE reaches CALLEE through a pointer, either itself or
   by a tail call.  */
static bool
calls_through_pointer (struct callbacks *callbacks,
                       const struct function *caller, uint64_t site,
                       const struct function *callee)
{
  const reference_list *references = callbacks_references (callbacks, caller);
  size_t rank = VECTOR_RANK (references, site, site);
  if (!rank || references->items[rank - 1].site != site)
    return false;
  const struct function *target = references->items[rank - 1].target;
  if (!target || target == callee)
    return !target;
  references = callbacks_references (callbacks, target);
  for (size_t i = 0; i < min_u64 (references->count, REFERENCE_REACH); i++)
    if (references->items[i].kind == REFERENCE_JUMP
        && !references->items[i].target)
      return true;
  return false;
}

static void
mark_arcs (struct callbacks *callbacks, const struct graph *graph)
{
  const struct span *nodes = graph->nodes.items;
  VECTOR_FOR_EACH (edge, &graph->edges)
    if (edge->calls && edge->caller != edge->callee
        && nodes[edge->callee].function && !edge_is_false (edge))
      {
        unsigned char *uses
            = uses_of (callbacks, nodes[edge->callee].function);
        *uses |= USE_HAS_ARC;
        if (edge->caller != NODE_OUTSIDE
            && calls_through_pointer (callbacks, nodes[edge->caller].function,
                                      edge->site,
                                      nodes[edge->callee].function))
          *uses |= USE_HAS_POINTER_ARC;
      }
}

/* A prologue runs once for each call, so time there that the recorded calls
   cannot explain shows further ones.  One sample may be chance.  */
static double
unexplained_calls (const struct finder *finder,
                   const struct function *function)
{
  const struct reference *call
      = *uses_of (finder->callbacks, function) & USE_HAS_ARC
            ? call_to_mcount (finder->callbacks, function)
            : NULL;
  if (!call)
    return 0;
  const weight_list *weights = &finder->graph->weights[METRIC_TIME];
  /* Without padding, the first bin may have the previous function's samples.
   */
  uint64_t first = function->start
                   + (image_function_at (finder->callbacks->cache->image,
                                         function->start - 1)
                      != NULL);
  uint64_t time = 0;
  for (size_t i
       = VECTOR_RANK (weights, address, call->site + MCOUNT_CALL_BYTES);
       i-- > 0 && weights->items[i].address >= first;)
    time += weights->items[i].value;
  double excess = (double)time / finder->sample_time - 1;
  if (excess > 0)
    excess -= (double)ran_functions_calls (finder->ran, function->start)
              / MIN_CALLS_PER_SAMPLE;
  return excess > 0 ? excess * CALLS_PER_SAMPLE : 0;
}

static void
enqueue (struct finder *finder, const struct function *function)
{
  unsigned char *uses = uses_of (finder->callbacks, function);
  if (!(*uses & USE_QUEUED))
    VECTOR_PUSH (&finder->queue, function);
  *uses |= USE_QUEUED;
}

/* CALLBACK's address was taken.  Keep it unless it is not handed to a library,
   and recorded calls through a pointer explain it.  */
static void
add_callback (struct finder *finder, struct callback callback)
{
  double unexplained = unexplained_calls (finder, callback.function);
  if (*uses_of (finder->callbacks, callback.function) & USE_HAS_POINTER_ARC
      && !callback.is_local)
    {
      if (!callback.calls && unexplained <= 0)
        return;
      callback.calls = 0;
    }
  callback.calls = (uint64_t)fmin (
      fmax ((double)callback.calls * finder->runs, unexplained), MAX_SHARE);
  VECTOR_PUSH (&finder->callbacks->list, callback);
  finder->callbacks->has_threads |= callback.is_parallel;
  if (callback.calls)
    enqueue (finder, callback.function);
}

/* What the callee of CALL does with an address.  NULL if any calls to that
   address would be recorded, as far as the callee's own code shows.  */
static const struct receiver *
receiver_of (struct callbacks *callbacks, const struct reference *call)
{
  const struct receiver *receiver = receiver_named (call);
  if (receiver)
    return receiver;
  if (!call->target || !call_to_mcount (callbacks, call->target))
    return &UNKNOWN;
  const reference_list *inner = callbacks_references (callbacks, call->target);
  for (size_t i = 0; i < min_u64 (inner->count, REFERENCE_REACH); i++)
    if ((receiver = receiver_named (&inner->items[i])))
      return receiver;
  return NULL;
}

/* TAKEN is one of REFERENCES.  The address goes to the next call.  */
static struct callback
trace_address (struct callbacks *callbacks, const reference_list *references,
               const struct reference *taken)
{
  struct callback callback = { taken->site, taken->target, .calls = 0 };
  const struct reference *end
      = references->items
        + min_u64 (references->count,
                   (size_t)(taken - references->items) + REFERENCE_REACH);
  const struct reference *call = taken;
  while (call < end
         && (!reference_is_branch (call)
             || libraries_take_no_callback (&callbacks->libraries, call)))
    call++;
  const struct receiver *receiver = taken->kind == REFERENCE_THREAD ? &THREAD
                                    : call < end
                                        ? receiver_of (callbacks, call)
                                        : NULL;
  if (!receiver)
    return callback;
  callback.calls = receiver->calls;
  callback.receiver = receiver == &THREAD ? NULL : call;
  callback.is_parallel = receiver->is_parallel;
  callback.is_local
      = receiver == &THREAD
        || (receiver->is_local
            && reference_leaves_image (call, callbacks->cache->image));
  return callback;
}

/* Whether REFERENCES take the address of a function that ran in no arc.  */
static bool
takes_unrecorded_function (const struct callbacks *callbacks,
                           const reference_list *references)
{
  VECTOR_FOR_EACH (reference, references)
    if (reference_is_address (reference)
        && (*uses_of (callbacks, reference->target) & (USE_RAN | USE_HAS_ARC))
               == USE_RAN)
      return true;
  return false;
}

/* A thread may start in a trampoline that gets the real function as its
   argument.  The trampoline's call of that is recorded, so no other is
   assumed.  */
static void
search_function (struct finder *finder, const struct function *function)
{
  struct callbacks *callbacks = finder->callbacks;
  const reference_list *references
      = callbacks_references (callbacks, function);
  bool has_trampoline = takes_unrecorded_function (callbacks, references);
  VECTOR_FOR_EACH (reference, references)
    if (reference_is_address (reference)
        && reference->target != callbacks->main)
      {
        struct callback callback
            = trace_address (callbacks, references, reference);
        if (has_trampoline && callback.is_parallel
            && *uses_of (callbacks, callback.function) & USE_HAS_POINTER_ARC)
          callback.calls = 0;
        add_callback (finder, callback);
      }
    else if (reference->target && reference_is_branch (reference)
             && !profiled_range_holds (&callbacks->range, reference->site)
             && call_to_mcount (callbacks, reference->target))
      add_callback (finder,
                    (struct callback){ reference->site, reference->target,
                                       CALLBACK_CALLS, .is_local = true });
}

/* A tail call keeps the library's return address, so it is not recorded.  */
static void
add_tail_calls (struct finder *finder, struct callback from)
{
  unsigned char *uses = uses_of (finder->callbacks, from.function);
  if (*uses & USE_CALLED_BACK || !from.calls)
    return;
  *uses |= USE_CALLED_BACK;
  const reference_list *references
      = callbacks_references (finder->callbacks, from.function);
  VECTOR_FOR_EACH (jump, references)
    if (jump->kind == REFERENCE_JUMP && jump->target
        && call_to_mcount (finder->callbacks, jump->target))
      {
        VECTOR_PUSH (&finder->callbacks->list,
                     (struct callback){ jump->site, jump->target, from.calls,
                                        true,
                                        .is_parallel = from.is_parallel });
        enqueue (finder, jump->target);
      }
}

static void
find_callbacks (struct finder *finder)
{
  struct callbacks *callbacks = finder->callbacks;
  const struct code_cache *cache = callbacks->cache;
  VECTOR_FOR_EACH (node, &finder->graph->nodes)
    if (node->function)
      {
        enqueue (finder, node->function);
        if (cache->is_in_table[node->function - cache->image->functions.items])
          add_callback (finder,
                        (struct callback){ .site = ARC_FROM_OUTSIDE,
                                           .function = node->function });
      }
  if (callbacks->main)
    enqueue (finder, callbacks->main);
  /* Outside the range, a constructor leaves neither samples nor arcs.  */
  for (size_t i = 0;
       callbacks->range.count && i < cache->image->functions.count; i++)
    if (cache->is_in_table[i] && !(callbacks->uses[i] & USE_RAN)
        && profiled_range_misses (&callbacks->range,
                                  &cache->image->functions.items[i]))
      add_callback (finder,
                    (struct callback){ ARC_FROM_OUTSIDE,
                                       &cache->image->functions.items[i],
                                       .calls = 1 });
  size_t followed = 0;
  for (size_t searched = 0; searched < finder->queue.count; searched++)
    {
      search_function (finder, finder->queue.items[searched]);
      while (followed < callbacks->list.count)
        add_tail_calls (finder, callbacks->list.items[followed++]);
    }
}

/* It has run even if it is in no arc, as when it only starts threads.  */
static const struct function *
find_main (const struct graph *graph, const struct image *image)
{
  VECTOR_FOR_EACH (node, &graph->nodes)
    if (node->function && strcmp (node->function->name, "main") == 0)
      return node->function;
  return image_defines (image, "main");
}

void
callbacks_init (struct callbacks *callbacks, const struct graph *graph,
                const struct ran_functions *ran,
                const struct recording *recording)
{
  struct code_cache *cache = callbacks->cache;
  const struct image *image = cache->image;
  callbacks->main = find_main (graph, image);
  callbacks->uses = XCNEWVEC (unsigned char, image->functions.count);
  code_reader_init (&callbacks->code, image);
  libraries_init (&callbacks->libraries, &callbacks->code);
  profiled_range_init (&callbacks->range, recording, image);
  VECTOR_FOR_EACH (node, &graph->nodes)
    if (node->function)
      *uses_of (callbacks, node->function) = USE_RAN;

  /* Where most arcs are lost, a function that is in none may still have run.
   */
  if (!image->target.loses_callers)
    callbacks->mcount = call_sites_mcount (recording, cache, &callbacks->code);
  if (!recording->arcs_are_samples
      && recording->range_rule != RANGE_CODE_PAGES)
    mark_arcs (callbacks, graph);
  if (!cache->functions)
    return;
  struct totals totals = recording_totals (recording);
  struct finder finder
      = { .callbacks = callbacks,
          .graph = graph,
          .ran = ran,
          .runs = (double)graph_runs (graph),
          .sample_time = 1
                         + totals.seconds * MICROSECONDS_PER_SECOND
                               / (double)max_u64 (totals.samples, 1) };
  find_callbacks (&finder);
  free (finder.queue.items);
  VECTOR_SORT (&callbacks->list, site);
}

void
callbacks_deinit (struct callbacks *callbacks)
{
  libraries_deinit (&callbacks->libraries);
  free (callbacks->range.items);
  free (callbacks->uses);
  free (callbacks->list.items);
}

/* If two addresses are loaded for one call, one of them is for something else.
 */
bool
callbacks_is_confined (const struct callbacks *callbacks, uint64_t site)
{
  const struct callback *all = callbacks->list.items;
  size_t rank = VECTOR_RANK (&callbacks->list, site, site);
  if (!rank || all[rank - 1].site != site || !all[rank - 1].is_local)
    return false;
  const struct reference *call = all[rank - 1].receiver;
  return !call
         || ((rank < 2 || all[rank - 2].receiver != call)
             && (rank == callbacks->list.count || all[rank].receiver != call));
}

void
callbacks_link (const struct callbacks *callbacks, link_list *links)
{
  VECTOR_FOR_EACH (callback, &callbacks->list)
    if ((callbacks->cache->image->has_libraries
         || !profiled_range_holds (&callbacks->range, callback->site))
        && callback->calls
        && *uses_of (callbacks, callback->function) & USE_HAS_ARC)
      VECTOR_PUSH (links,
                   (struct link){ callback->site, callback->function->start, 0,
                                  callback->calls });
}
