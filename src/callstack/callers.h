/* A graph seen from below: for each node, the edges that can carry its time
   upwards.  Those are the ones that have a share and another node, or
   NODE_OUTSIDE, as their caller.  */

#ifndef GP_GMON_CALLSTACK_CALLERS_H
#define GP_GMON_CALLSTACK_CALLERS_H

#include "callstack/graph.h"

struct caller
{
  uint64_t share;
  uint32_t node;
  uint32_t edge; /* An index into the graph's edges.  */
};

struct callers
{
  uint32_t node_count;
  struct caller *items; /* By callee, then in the graph's order.  */
  uint32_t *first;      /* Where each node's items start, and one more.  */
  uint64_t *shares;     /* The sum of each node's items.  */
};

void callers_init (struct callers *callers, const struct graph *graph);
void callers_deinit (struct callers *callers);

#define FOR_EACH_CALLER(item, callers, callee)                                \
  for (const struct caller *item                                              \
       = (callers)->items + (callers)->first[callee];                         \
       item < (callers)->items + (callers)->first[(callee) + 1]; item++)

static inline bool
edge_carries_time (const struct edge *edge)
{
  return edge->share && edge->caller != edge->callee;
}

#endif
