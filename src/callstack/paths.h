/* The cheapest paths down through a cycle, by Dijkstra's algorithm.  */

#ifndef GP_GMON_CALLSTACK_PATHS_H
#define GP_GMON_CALLSTACK_PATHS_H

#include "callstack/cycles.h"

struct path_end
{
  double cost;            /* Infinite until a path is offered.  */
  const struct edge *via; /* The last edge, or NULL if there is none.  */
  uint32_t rank; /* Its place in the order, from 1; 0 until it has one.  */
};

struct paths
{
  const struct cycle *cycle;
  struct path_end *to;     /* For each member.  */
  VECTOR (uint32_t) order; /* The members reached, each after its caller.  */
  VECTOR (struct offer) queue;
};

/* Return the cost, not negative, of EDGE, which leads to member CALLEE.  */
typedef double edge_cost (const void *context, const struct edge *edge,
                          uint32_t callee);

void paths_init (struct paths *paths, const struct cycle *cycle);
void paths_deinit (struct paths *paths);

/* Let a path start at MEMBER.  VIA is an edge from outside the cycle, or
   NULL.  */
void paths_offer (struct paths *paths, uint32_t member, const struct edge *via,
                  double cost);

/* Let a path start with each edge that enters the cycle.  */
void paths_offer_entries (struct paths *paths, edge_cost *cost,
                          const void *context);

/* Extend the offered paths to every member.  */
void paths_extend (struct paths *paths, edge_cost *cost, const void *context);

/* Return the member before MEMBER on its path, or NOT_MEMBER.  */
static inline uint32_t
paths_previous (const struct paths *paths, uint32_t member)
{
  const struct edge *via = paths->to[member].via;
  return via ? cycle_member (paths->cycle, via->caller) : NOT_MEMBER;
}

/* How much cheaper the path to EDGE's caller is than that to MEMBER.  */
static inline double
paths_gain (const struct paths *paths, uint32_t member,
            const struct edge *edge)
{
  uint32_t above = cycle_member (paths->cycle, edge->caller);
  return paths->to[member].cost
         - (above == NOT_MEMBER ? 0 : paths->to[above].cost);
}

#endif
