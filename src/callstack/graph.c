#include "callstack/graph.h"

void
graph_deinit (struct graph *graph)
{
  free (graph->nodes.items);
  free (graph->edges.items);
  for (size_t metric = 0; metric < METRIC_LIMIT; metric++)
    free (graph->weights[metric].items);
}

uint64_t
graph_runs (const struct graph *graph)
{
  uint64_t least = 0;
  VECTOR_FOR_EACH (edge, &graph->edges)
    if (edge->calls && (!least || edge->calls < least))
      least = edge->calls;
  return max_u64 (least, 1);
}
