#include "callstack/ran_functions.h"

#include "base/sort.h"

/* Neighbours mostly share a span, so adding them up keeps the list short.  */
static void
note (struct ran_functions *ran, uint64_t start, uint64_t calls)
{
  if (ran->spans.count && VECTOR_LAST (&ran->spans)->start == start)
    VECTOR_LAST (&ran->spans)->calls += calls;
  else
    VECTOR_PUSH (&ran->spans, (struct ran_span){ start, calls });
}

/* Callees come in any order, so they are added up by function first.  */
static void
note_callees (struct ran_functions *ran, const struct recording *recording)
{
  const struct function *functions = ran->image->functions.items;
  AUTO_FREE uint64_t *calls = XCNEWVEC (uint64_t, ran->image->functions.count);
  VECTOR_FOR_EACH (arc, &recording->arcs)
    {
      struct span callee = image_span_at (ran->image, arc->self);
      if (callee.function)
        calls[callee.function - functions] += arc->count;
      else
        note (ran, callee.start, arc->count);
    }
  for (size_t i = 0; i < ran->image->functions.count; i++)
    if (calls[i])
      note (ran, functions[i].start, calls[i]);
}

void
ran_functions_init (struct ran_functions *ran,
                    const struct recording *recording,
                    const struct image *image, const struct graph *graph)
{
  ran->image = image;
  for (size_t metric = 0; metric < METRIC_LIMIT; metric++)
    VECTOR_FOR_EACH (weight, &graph->weights[metric])
      note (ran, image_span_at (image, weight->address).start, 0);
  struct span caller = { 0 };
  VECTOR_FOR_EACH (arc, &recording->arcs)
    {
      if (arc->from < caller.start || arc->from >= caller.end)
        caller = image_span_at (image, arc->from);
      if (arc->from != ARC_FROM_OUTSIDE
          && arc->bucket <= caller.end - arc->from)
        note (ran, caller.start, 0);
    }
  note_callees (ran, recording);

  VECTOR_SORT (&ran->spans, start);
  size_t count = ran->spans.count;
  ran->spans.count = 0;
  for (size_t i = 0; i < count; i++)
    note (ran, ran->spans.items[i].start, ran->spans.items[i].calls);
}

void
ran_functions_deinit (struct ran_functions *ran)
{
  free (ran->spans.items);
}

uint64_t
ran_functions_calls (const struct ran_functions *ran, uint64_t address)
{
  uint64_t start = image_span_at (ran->image, address).start;
  size_t rank = VECTOR_RANK (&ran->spans, start, start);
  const struct ran_span *span = rank ? &ran->spans.items[rank - 1] : NULL;
  return span && span->start == start ? max_u64 (span->calls, 1) : 0;
}
