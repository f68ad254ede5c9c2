#include "callstack/callers.h"

void
callers_init (struct callers *callers, const struct graph *graph)
{
  uint32_t count = (uint32_t)graph->nodes.count;
  callers->node_count = count;
  callers->items = XNEWVEC (struct caller, graph->edges.count);
  callers->first = XCNEWVEC (uint32_t, count + 1);
  callers->shares = XCNEWVEC (uint64_t, count);

  VECTOR_FOR_EACH (edge, &graph->edges)
    if (edge_carries_time (edge))
      {
        callers->first[edge->callee]++;
        callers->shares[edge->callee] += edge->share;
      }
  for (uint32_t node = 0; node < count; node++)
    callers->first[node + 1] += callers->first[node];

  /* Filling backwards takes each index from its run's end to its start.  */
  for (uint32_t i = (uint32_t)graph->edges.count; i-- > 0;)
    {
      const struct edge *edge = &graph->edges.items[i];
      if (edge_carries_time (edge))
        callers->items[--callers->first[edge->callee]]
            = (struct caller){ edge->share, edge->caller, i };
    }
}

void
callers_deinit (struct callers *callers)
{
  free (callers->items);
  free (callers->first);
  free (callers->shares);
}
