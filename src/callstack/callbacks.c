/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The calls that mcount cannot record.  It sees only calls to code that was
   built with -pg, and drops those that come from a shared library or from
   outside the profiled range.  So a thread's function, an OpenMP body or a
   callback has a caller in no arc.  */

#include <math.h>

#include "callstack/run.h"
#include "callstack/tuning.h"

static const struct receiver THREAD
    = { "", CALLS_AT_ONCE, THREAD_CALLS, true, true },
    UNKNOWN = { "", CALLS_AT_ONCE, CALLBACK_CALLS, false, false };

static const struct reference *
call_to_mcount (const struct recorded_run *run,
                const struct function *function)
{
  return mcount_call (run->cache, function, run->mcount);
}

/* A function that ran without an arc was called by a library, or lost its arc
   in a race between threads.  */
bool
calls_are_counted (const struct recorded_run *run,
                   const struct function *function)
{
  const struct function_use *use = function ? run_use (run, function) : NULL;
  return use
         && (use->has_arc
             || (!use->has_run && call_to_mcount (run, function)));
}

struct finder
{
  struct recorded_run *run;
  double runs;
  double sample_time;                     /* In microseconds, rounded up.  */
  VECTOR (const struct function *) queue; /* Their code is to be searched.  */
};

/* A prologue runs once for each call, so time there that the recorded calls
   cannot explain shows further ones.  One sample may be chance.  */
static double
unexplained_calls (const struct finder *finder,
                   const struct function *function)
{
  const struct recorded_run *run = finder->run;
  const struct function_use *use = run_use (run, function);
  const struct reference *call
      = use->has_arc ? call_to_mcount (run, function) : NULL;
  if (!call)
    return 0;
  const weight_list *weights = &run->graph.weights[METRIC_TIME];
  /* Without padding, the first bin is shared with the function before.  */
  uint64_t first
      = function->start
        + (image_function_at (run->image, function->start - 1) != NULL);
  uint64_t time = 0;
  for (size_t i
       = VECTOR_RANK (weights, address, call->site + MCOUNT_CALL_BYTES);
       i-- > 0 && weights->items[i].address >= first;)
    time += weights->items[i].value;
  double excess = (double)time / finder->sample_time - 1
                  - (double)use->calls / MIN_CALLS_PER_SAMPLE;
  return fmax (excess, 0) * CALLS_PER_SAMPLE;
}

static void
enqueue (struct finder *finder, const struct function *function)
{
  struct function_use *use = run_use (finder->run, function);
  if (!use->is_queued)
    VECTOR_PUSH (&finder->queue, function);
  use->is_queued = true;
}

/* CALLBACK's address was taken.  Keep it unless it is not handed to a library,
   and recorded calls through a pointer explain it.  */
static void
add_callback (struct finder *finder, struct callback callback)
{
  double unexplained = unexplained_calls (finder, callback.function);
  if (run_use (finder->run, callback.function)->has_pointer_arc
      && !callback.is_local)
    {
      if (!callback.calls && unexplained <= 0)
        return;
      callback.calls = 0;
    }
  callback.calls = (uint64_t)fmin (
      fmax ((double)callback.calls * finder->runs, unexplained), MAX_SHARE);
  VECTOR_PUSH (&finder->run->callbacks, callback);
  finder->run->has_threads |= callback.is_parallel;
  if (callback.calls)
    enqueue (finder, callback.function);
}

/* What the callee of CALL does with an address.  NULL if any calls to that
   address would be recorded, as far as the callee's own code shows.  */
static const struct receiver *
receiver_of (struct recorded_run *run, const struct reference *call)
{
  const struct receiver *receiver = receiver_named (call);
  if (receiver)
    return receiver;
  if (!call->target || !call_to_mcount (run, call->target))
    return &UNKNOWN;
  const reference_list *inner = references_of (run->cache, call->target);
  for (size_t i = 0; i < min_u64 (inner->count, REFERENCE_REACH); i++)
    if ((receiver = receiver_named (&inner->items[i])))
      return receiver;
  return NULL;
}

/* TAKEN is one of REFERENCES.  The address goes to the next call.  */
static struct callback
trace_address (struct recorded_run *run, const reference_list *references,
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
             || libraries_take_no_callback (run, call)))
    call++;
  const struct receiver *receiver = taken->kind == REFERENCE_THREAD ? &THREAD
                                    : call < end ? receiver_of (run, call)
                                                 : NULL;
  if (!receiver)
    return callback;
  callback.calls = receiver->calls;
  callback.receiver = receiver == &THREAD ? NULL : call;
  callback.is_parallel = receiver->is_parallel;
  callback.is_local
      = receiver == &THREAD
        || (receiver->is_local && reference_leaves_image (call, run->image));
  return callback;
}

/* Whether REFERENCES take the address of a function that ran in no arc.  */
static bool
takes_unrecorded_function (const struct recorded_run *run,
                           const reference_list *references)
{
  VECTOR_FOR_EACH (reference, references)
    if (reference_is_address (reference)
        && run_use (run, reference->target)->has_run
        && !run_use (run, reference->target)->has_arc)
      return true;
  return false;
}

/* A thread may start in a trampoline that gets the real function as its
   argument.  The trampoline's call of that is recorded, so no other is
   assumed.  */
static void
search_function (struct finder *finder, const struct function *function)
{
  struct recorded_run *run = finder->run;
  const reference_list *references = references_of (run->cache, function);
  bool has_trampoline = takes_unrecorded_function (run, references);
  VECTOR_FOR_EACH (reference, references)
    if (reference_is_address (reference) && reference->target != run->main)
      {
        struct callback callback = trace_address (run, references, reference);
        if (has_trampoline && callback.is_parallel
            && run_use (run, callback.function)->has_pointer_arc)
          callback.calls = 0;
        add_callback (finder, callback);
      }
    else if (reference->target && reference_is_branch (reference)
             && !profiled_range_holds (&run->range, reference->site)
             && call_to_mcount (run, reference->target))
      add_callback (finder,
                    (struct callback){ reference->site, reference->target,
                                       CALLBACK_CALLS, .is_local = true });
}

/* A tail call keeps the library's return address, so it is not recorded.  */
static void
add_tail_calls (struct finder *finder, struct callback from)
{
  struct function_use *use = run_use (finder->run, from.function);
  if (use->is_called_back || !from.calls)
    return;
  use->is_called_back = true;
  const reference_list *references
      = references_of (finder->run->cache, from.function);
  VECTOR_FOR_EACH (jump, references)
    if (jump->kind == REFERENCE_JUMP && jump->target
        && call_to_mcount (finder->run, jump->target))
      {
        VECTOR_PUSH (&finder->run->callbacks,
                     (struct callback){ jump->site, jump->target, from.calls,
                                        true,
                                        .is_parallel = from.is_parallel });
        enqueue (finder, jump->target);
      }
}

static void
find_callbacks (struct finder *finder)
{
  struct recorded_run *run = finder->run;
  const struct code_cache *cache = run->cache;
  VECTOR_FOR_EACH (node, &finder->run->graph.nodes)
    if (node->function)
      {
        enqueue (finder, node->function);
        if (cache->is_in_table[node->function - cache->image->functions.items])
          add_callback (finder,
                        (struct callback){ .site = ARC_FROM_OUTSIDE,
                                           .function = node->function });
      }
  if (run->main)
    enqueue (finder, run->main);
  /* The C library calls main, and each constructor and destructor, once.  */
  if (run->main && run->image->has_libraries)
    add_tail_calls (finder,
                    (struct callback){ .function = run->main, .calls = 1 });
  VECTOR_FOR_EACH (hook, &cache->hooks)
    if ((run->image->has_libraries
         || profiled_range_misses (&run->range, *hook))
        && call_to_mcount (run, *hook))
      add_callback (finder, (struct callback){ ARC_FROM_OUTSIDE, *hook, 1,
                                               .is_local = true });
  size_t followed = 0;
  for (size_t searched = 0; searched < finder->queue.count; searched++)
    {
      search_function (finder, finder->queue.items[searched]);
      while (followed < run->callbacks.count)
        add_tail_calls (finder, run->callbacks.items[followed++]);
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
callbacks_find (struct recorded_run *run)
{
  run->main = find_main (&run->graph, run->image);
  VECTOR_FOR_EACH (node, &run->graph.nodes)
    if (node->function)
      run_use (run, node->function)->has_run = true;
  /* Where most arcs are lost, a function in none may still have run.  */
  if (run->image->target.loses_callers)
    run->mcount = 0;
  if (!run->cache->set)
    return;
  struct totals totals = recording_totals (&run->recording);
  double seconds = totals.seconds / (double)max_u64 (totals.samples, 1);
  struct finder finder
      = { .run = run,
          .runs = (double)graph_runs (&run->graph),
          .sample_time = 1 + seconds * MICROSECONDS_PER_SECOND };
  find_callbacks (&finder);
  free (finder.queue.items);
  VECTOR_SORT (&run->callbacks, site);
}

void
callbacks_link (struct recorded_run *run)
{
  VECTOR_FOR_EACH (callback, &run->callbacks)
    if ((run->image->has_libraries
         || !profiled_range_holds (&run->range, callback->site))
        && callback->calls && run_use (run, callback->function)->has_arc)
      VECTOR_PUSH (&run->links,
                   (struct link){ callback->site, callback->function->start, 0,
                                  callback->calls });
}
