#include "callstack/paths.h"

#include <math.h>

#include <libiberty/fibheap.h>

/* The heap's keys are integers.  */
static const double KEYS_PER_COST = 1 << 20;

void
paths_init (struct paths *paths, const struct cycle *cycle)
{
  *paths = (struct paths){ .cycle = cycle,
                           .to = XNEWVEC (struct path_end, cycle->size),
                           .queue = fibheap_new () };
  for (uint32_t member = 0; member < cycle->size; member++)
    paths->to[member] = (struct path_end){ .cost = INFINITY };
}

void
paths_deinit (struct paths *paths)
{
  free (paths->to);
  free (paths->order.items);
  if (paths->queue)
    fibheap_delete (paths->queue);
}

void
paths_offer (struct paths *paths, uint32_t member, const struct edge *via,
             double cost)
{
  struct path_end *end = &paths->to[member];
  if (cost >= end->cost)
    return;
  end->cost = cost;
  end->via = via;
  fibheap_insert (paths->queue, (fibheapkey_t)(cost * KEYS_PER_COST), end);
}

void
paths_extend (struct paths *paths, edge_cost *cost, const void *context)
{
  const struct cycle *cycle = paths->cycle;
  while (paths->order.count < cycle->size && !fibheap_empty (paths->queue))
    {
      struct path_end *end = fibheap_extract_min (paths->queue);
      if (end->settled)
        continue;
      end->settled = true;
      uint32_t member = (uint32_t)(end - paths->to);
      VECTOR_PUSH (&paths->order, member);
      FOR_EACH_EDGE (edge, cycle->adjacency, cycle->nodes[member])
        {
          uint32_t callee = cycle_member (cycle, edge->callee);
          if (edge->share && callee != NOT_MEMBER
              && !paths->to[callee].settled)
            paths_offer (paths, callee, edge,
                         end->cost + cost (context, edge, callee));
        }
    }
}
