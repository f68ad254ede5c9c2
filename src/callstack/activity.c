#include "callstack/activity.h"

#include "base/sort.h"

/* Neighbours mostly share a span, so adding them up keeps the list short.  */
static void
note (struct activity *activity, uint64_t start, uint64_t calls)
{
  if (activity->spans.count && VECTOR_LAST (&activity->spans)->start == start)
    VECTOR_LAST (&activity->spans)->calls += calls;
  else
    VECTOR_PUSH (&activity->spans, (struct active_span){ start, calls });
}

/* Callees come in any order, so they are added up by function first.  */
static void
note_callees (struct activity *activity, const struct recording *recording)
{
  const struct function *functions = activity->image->functions.items;
  AUTO_FREE uint64_t *calls
      = XCNEWVEC (uint64_t, activity->image->functions.count);
  VECTOR_FOR_EACH (arc, &recording->arcs)
    {
      struct span callee = image_span_at (activity->image, arc->self);
      if (callee.function)
        calls[callee.function - functions] += arc->count;
      else
        note (activity, callee.start, arc->count);
    }
  for (size_t i = 0; i < activity->image->functions.count; i++)
    if (calls[i])
      note (activity, functions[i].start, calls[i]);
}

void
activity_init (struct activity *activity, const struct recording *recording,
               const struct image *image, const struct graph *graph)
{
  activity->image = image;
  for (size_t metric = 0; metric < METRIC_LIMIT; metric++)
    VECTOR_FOR_EACH (weight, &graph->weights[metric])
      note (activity, image_span_at (image, weight->address).start, 0);
  VECTOR_FOR_EACH (arc, &recording->arcs)
    {
      struct span caller = image_span_at (image, arc->from);
      if (arc->from != ARC_FROM_OUTSIDE
          && arc->bucket <= caller.end - arc->from)
        note (activity, caller.start, 0);
    }
  note_callees (activity, recording);

  VECTOR_SORT (&activity->spans, start);
  size_t count = activity->spans.count;
  activity->spans.count = 0;
  for (size_t i = 0; i < count; i++)
    note (activity, activity->spans.items[i].start,
          activity->spans.items[i].calls);
}

void
activity_deinit (struct activity *activity)
{
  free (activity->spans.items);
}

uint64_t
activity_at (const struct activity *activity, uint64_t address)
{
  uint64_t start = image_span_at (activity->image, address).start;
  size_t rank = VECTOR_RANK (&activity->spans, start, start);
  const struct active_span *span
      = rank ? &activity->spans.items[rank - 1] : NULL;
  return span && span->start == start ? max_u64 (span->calls, 1) : 0;
}
