/* A graph indexed by node, in both directions.  */

#ifndef GP_GMON_CALLSTACK_ADJACENCY_H
#define GP_GMON_CALLSTACK_ADJACENCY_H

#include "callstack/graph.h"

/* An edge that carries time, as its callee sees it.  */
struct caller
{
  uint64_t share;
  uint32_t node;
  uint32_t edge; /* An index into the graph's edges.  */
};

/* A node's callers and edges end where the next node's start.  */
struct adjacent
{
  uint64_t calls;  /* All that it received, its own included.  */
  uint64_t shares; /* The sum over its callers.  */
  uint32_t first_caller, first_edge;
};

struct adjacency
{
  const struct graph *graph;
  struct adjacent *nodes;
  struct caller *callers; /* By callee, then in the graph's order.  */
  double runs;            /* See graph_runs.  */
};

void adjacency_init (struct adjacency *adjacency, const struct graph *graph);
void adjacency_deinit (struct adjacency *adjacency);

#define FOR_EACH_CALLER(item, adjacency, node)                                \
  for (const struct caller *item = adjacency_callers (adjacency, node);       \
       item < adjacency_callers (adjacency, (node) + 1); item++)

/* Loop over all the edges that leave NODE, in order of site.  */
#define FOR_EACH_EDGE(item, adjacency, node)                                  \
  for (const struct edge *item = adjacency_edges (adjacency, node);           \
       item < adjacency_edges (adjacency, (node) + 1); item++)

static inline const struct edge *
adjacency_edges (const struct adjacency *adjacency, uint32_t node)
{
  return adjacency->graph->edges.items + adjacency->nodes[node].first_edge;
}

static inline const struct caller *
adjacency_callers (const struct adjacency *adjacency, uint32_t node)
{
  return adjacency->callers + adjacency->nodes[node].first_caller;
}

static inline const struct edge *
adjacency_edge_of (const struct adjacency *adjacency,
                   const struct caller *caller)
{
  return &adjacency->graph->edges.items[caller->edge];
}

#endif
