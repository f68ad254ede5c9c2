#include "callstack/sample_density.h"

#include "base/sort.h"

void
sample_density_init (struct sample_density *density, const struct graph *graph,
                     const struct recording *recording)
{
  const weight_list *weights = graph->weights;
  while (!weights->count && weights + 1 < graph->weights + METRIC_LIMIT)
    weights++;
  uint64_t *before = XCNEWVEC (uint64_t, weights->count + 1);
  for (size_t i = 0; i < weights->count; i++)
    before[i + 1] = before[i] + weights->items[i].value;
  uint64_t total = max_u64 (before[weights->count], 1);
  uint64_t samples = recording_totals (recording).samples;
  double size = samples ? (double)total / (double)samples : 1;
  *density = (struct sample_density){ weights, before,
                                      size * (double)graph_runs (graph) };
}

void
sample_density_deinit (struct sample_density *density)
{
  free (density->before);
}

double
samples_between (const struct sample_density *density, uint64_t start,
                 uint64_t end)
{
  size_t first
      = start ? VECTOR_RANK (density->weights, address, start - 1) : 0;
  size_t last = VECTOR_RANK (density->weights, address, end - 1);
  return (double)(density->before[last] - density->before[first])
         / density->sample_size;
}
