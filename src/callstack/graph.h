/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A recording resolved against its program: who called whom from which
   instruction, and what was measured on which instruction.  Equal recordings
   give equal graphs.  */

#ifndef GP_GMON_CALLSTACK_GRAPH_H
#define GP_GMON_CALLSTACK_GRAPH_H

#include "base/sort.h"
#include "model/profile.h"
#include "model/recording.h"

/* The caller of a call from outside the image.  Such a call takes its share
   of the callee's time, at the root.  */
#define NODE_OUTSIDE UINT32_MAX

/* A call site and one function that it reaches.  CALLS is what the profile
   recorded.  SHARE is the edge's weight when the callee's time is divided
   among its callers; normally it equals CALLS.  An edge that only the code
   shows has a share and no calls.
   If its callee has recorded calls too, that share is an estimated count of
   calls.  */
struct edge
{
  uint64_t site; /* The address for the caller's frame.  */
  uint64_t calls, share;
  uint32_t caller, callee;
};

/* VALUE, which is not 0, was measured at ADDRESS in NODE.  */
struct weight
{
  uint64_t address;
  uint64_t value;
  uint32_t node;
};

typedef VECTOR (struct weight) weight_list;

struct graph
{
  /* The functions and unnamed stretches that the recording touches, in
     order of address.  Calls are counted at a node's start.  */
  VECTOR (struct span) nodes;

  /* Sorted by site, so by caller with NODE_OUTSIDE last, then by callee.
     Caller and callee may be the same.  */
  VECTOR (struct edge) edges;

  /* For each metric but calls; sorted by address, so by node.  The sum of a
     list, like that of all calls, is below 2^62.  */
  weight_list weights[METRIC_LIMIT];
};

void graph_deinit (struct graph *graph);

static inline bool
span_holds (const struct span *span, uint64_t address)
{
  return address >= span->start && address < span->end;
}

/* Return the first metric that has any weight, or METRIC_LIMIT.  */
static inline uint32_t
graph_main_metric (const struct graph *graph)
{
  uint32_t metric = 0;
  while (metric < METRIC_LIMIT && !graph->weights[metric].count)
    metric++;
  return metric;
}

#define NO_NODE UINT32_MAX

/* Return the node of FUNCTION, which may be NULL; or NO_NODE.  */
static inline uint32_t
graph_node_of (const struct graph *graph, const struct function *function)
{
  size_t rank
      = function ? VECTOR_RANK (&graph->nodes, start, function->start) : 0;
  return rank && graph->nodes.items[rank - 1].function == function
             ? (uint32_t)rank - 1
             : NO_NODE;
}

/* ADDRESS is in one of GRAPH's nodes.  */
static inline uint32_t
graph_node_at (const struct graph *graph, uint64_t address)
{
  return (uint32_t)VECTOR_RANK (&graph->nodes, start, address) - 1;
}

/* Return the smallest count of calls, or 1 if there are none.  Nearly every
   program makes some call once in each run, so dividing by this makes a sum of
   equal runs look like one.  */
uint64_t graph_runs (const struct graph *graph);

/* A function's calls to itself say nothing about who caused its time.  */
static inline bool
edge_carries_time (const struct edge *edge)
{
  return edge->share && edge->caller != edge->callee;
}

/* Its calls were made, but not by the caller that the arc gave.  */
static inline bool
edge_is_false (const struct edge *edge)
{
  return edge->caller == NODE_OUTSIDE && !edge->share;
}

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

/* A graph indexed by node, in both directions.  */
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
