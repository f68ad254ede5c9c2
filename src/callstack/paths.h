/* The cheapest paths down through a cycle, by Dijkstra's algorithm.  Among
   them are the likeliest chains of calls from the cycle's entries to the long
   call of its main loop.  */

#ifndef GP_GMON_CALLSTACK_PATHS_H
#define GP_GMON_CALLSTACK_PATHS_H

#include "base/heap.h"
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
  heap queue;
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

/* Interpreters run their main work as "protected_call (function)".  The counts
   cannot tell that call from others to the same place, but the code can.  */
struct handover
{
  uint32_t callback; /* The member whose address is handed over.  */
  VECTOR (const struct edge *) edges; /* From there up to the entry.  */
};

struct entry_paths
{
  struct paths paths;
  uint32_t top; /* Where the paths start if nothing enters, or NOT_MEMBER.  */
  VECTOR (struct handover) handovers;
};

/* IMAGE, which may be NULL, has the code of the graph's nodes.  */
void entry_paths_init (struct entry_paths *entry, const struct cycle *cycle,
                       const struct image *image);
void entry_paths_deinit (struct entry_paths *entry);

/* Return the handover that leads to MEMBER, or NULL.  */
const struct handover *entry_paths_handover (const struct entry_paths *entry,
                                             uint32_t member);

/* Minus the logarithm of the odds that an edge of CYCLE is on the path.  */
edge_cost entry_path_cost;

#endif
