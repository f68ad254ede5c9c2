/* SPDX-License-Identifier: GPL-3.0-or-later */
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

/* Leave in FIRST_CALLER the end of each node's callers.  */
static void
count_edges (struct adjacent *nodes, const struct graph *graph)
{
  VECTOR_FOR_EACH (edge, &graph->edges)
    {
      nodes[edge->callee].calls += edge->calls;
      if (edge->caller != NODE_OUTSIDE)
        nodes[edge->caller + 1].first_edge++;
      if (edge_carries_time (edge))
        {
          nodes[edge->callee].first_caller++;
          nodes[edge->callee].shares += edge->share;
        }
    }
  for (size_t i = 0; i < graph->nodes.count; i++)
    {
      nodes[i + 1].first_caller += nodes[i].first_caller;
      nodes[i + 1].first_edge += nodes[i].first_edge;
    }
}

void
adjacency_init (struct adjacency *adjacency, const struct graph *graph)
{
  struct adjacent *nodes = XCNEWVEC (struct adjacent, graph->nodes.count + 1);
  struct caller *callers = XNEWVEC (struct caller, graph->edges.count);
  count_edges (nodes, graph);
  for (uint32_t i = (uint32_t)graph->edges.count; i-- > 0;)
    {
      const struct edge *edge = &graph->edges.items[i];
      if (edge_carries_time (edge))
        callers[--nodes[edge->callee].first_caller]
            = (struct caller){ edge->share, edge->caller, i };
    }
  *adjacency = (struct adjacency){ graph, nodes, callers,
                                   (double)graph_runs (graph) };
}

void
adjacency_deinit (struct adjacency *adjacency)
{
  free (adjacency->nodes);
  free (adjacency->callers);
}
