/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The strongly connected components of a call graph, found in linear time
   over the edges that carry time.  One with several members is a cycle.  */

#ifndef GP_GMON_CALLSTACK_CYCLES_H
#define GP_GMON_CALLSTACK_CYCLES_H

#include "callstack/graph.h"

#define NOT_MEMBER UINT32_MAX

struct components
{
  const struct adjacency *adjacency;
  uint32_t *order; /* Every node, by component; callers' components first.  */
  uint32_t *place; /* Each node's index in ORDER.  */
  VECTOR (uint32_t) starts; /* Of each component in ORDER, and one more.  */
  size_t count;
};

void components_init (struct components *components,
                      const struct adjacency *adjacency);
void components_deinit (struct components *components);

/* One component, whose members are numbered from 0.  */
struct cycle
{
  const struct adjacency *adjacency;
  const uint32_t *nodes; /* For each member.  */
  uint32_t size;
  const uint32_t *place;
  uint32_t start;

  VECTOR (const struct edge *) entries; /* The edges that lead into it.  */
};

/* INDEX counts the components in their order.  No entries are listed.  */
struct cycle components_cycle (const struct components *components,
                               size_t index);

/* Return NODE's number in CYCLE, or NOT_MEMBER.  */
static inline uint32_t
cycle_member (const struct cycle *cycle, uint32_t node)
{
  if (node == NODE_OUTSIDE)
    return NOT_MEMBER;
  uint32_t member = cycle->place[node] - cycle->start;
  return member < cycle->size ? member : NOT_MEMBER;
}

/* The sum of the shares of MEMBER's callers.  */
static inline double
cycle_shares (const struct cycle *cycle, uint32_t member)
{
  return (double)cycle->adjacency->nodes[cycle->nodes[member]].shares;
}

#endif
