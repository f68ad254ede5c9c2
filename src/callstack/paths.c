#include "callstack/paths.h"

#include <math.h>

/* The queue is a binary heap in an array: on 100,000 members, libiberty's
   linked one spends most of its time waiting for memory.  */
struct offer
{
  double cost;
  uint32_t member;
};

static void
enqueue (struct paths *paths, struct offer offer)
{
  size_t hole = paths->queue.count;
  VECTOR_PUSH (&paths->queue, offer);
  struct offer *heap = paths->queue.items;
  for (; hole && heap[(hole - 1) / 2].cost > offer.cost; hole = (hole - 1) / 2)
    heap[hole] = heap[(hole - 1) / 2];
  heap[hole] = offer;
}

/* Remove the cheapest offer, and return its member.  */
static uint32_t
dequeue (struct paths *paths)
{
  struct offer *heap = paths->queue.items;
  uint32_t member = heap[0].member;
  size_t last = --paths->queue.count, hole = 0;
  for (size_t child = 1; child < last; child = 2 * hole + 1)
    {
      child += heap[child + 1].cost < heap[child].cost;
      if (heap[child].cost >= heap[last].cost)
        break;
      heap[hole] = heap[child];
      hole = child;
    }
  heap[hole] = heap[last];
  return member;
}

void
paths_init (struct paths *paths, const struct cycle *cycle)
{
  *paths = (struct paths){ .cycle = cycle,
                           .to = XNEWVEC (struct path_end, cycle->size) };
  for (uint32_t member = 0; member < cycle->size; member++)
    paths->to[member] = (struct path_end){ .cost = INFINITY };
}

void
paths_deinit (struct paths *paths)
{
  free (paths->to);
  free (paths->order.items);
  free (paths->queue.items);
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
  enqueue (paths, (struct offer){ cost, member });
}

void
paths_offer_entries (struct paths *paths, edge_cost *cost, const void *context)
{
  const struct cycle *cycle = paths->cycle;
  for (uint32_t member = 0; member < cycle->size; member++)
    FOR_EACH_CALLER (caller, cycle->adjacency, cycle->nodes[member])
      if (cycle_member (cycle, caller->node) == NOT_MEMBER)
        {
          const struct edge *edge
              = adjacency_edge_of (cycle->adjacency, caller);
          paths_offer (paths, member, edge, cost (context, edge, member));
        }
}

void
paths_extend (struct paths *paths, edge_cost *cost, const void *context)
{
  const struct cycle *cycle = paths->cycle;
  while (paths->order.count < cycle->size && paths->queue.count)
    {
      uint32_t member = dequeue (paths);
      struct path_end *end = &paths->to[member];
      if (end->rank)
        continue;
      VECTOR_PUSH (&paths->order, member);
      end->rank = (uint32_t)paths->order.count;
      FOR_EACH_EDGE (edge, cycle->adjacency, cycle->nodes[member])
        {
          uint32_t callee = cycle_member (cycle, edge->callee);
          if (edge->share && callee != NOT_MEMBER && !paths->to[callee].rank)
            paths_offer (paths, callee, edge,
                         end->cost + cost (context, edge, callee));
        }
    }
}
