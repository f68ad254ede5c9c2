/* Tarjan's algorithm, from callees to callers, on a stack of its own.  */

#include "callstack/cycles.h"

/* As ranks: not reached yet, and already in a component.  */
static const uint32_t UNSEEN = 0, CLOSED = UINT32_MAX;

struct visit
{
  uint32_t node, next_caller;
  uint32_t lowest; /* The lowest rank that can be reached from here.  */
};

struct search
{
  const struct callers *callers;
  struct cycles *cycles;
  uint32_t closed_count;
  uint32_t *rank; /* For each node, its place in OPEN, from 1.  */
  VECTOR (uint32_t) open;
  VECTOR (struct visit) path;
};

static void
enter (struct search *search, uint32_t node)
{
  VECTOR_PUSH (&search->open, node);
  uint32_t rank = search->rank[node] = (uint32_t)search->open.count;
  VECTOR_PUSH (&search->path,
               (struct visit){ node, search->callers->first[node], rank });
}

/* Make a component of the open nodes from RANK on.  */
static void
close_component (struct search *search, uint32_t rank)
{
  uint32_t size = (uint32_t)search->open.count - rank + 1;
  struct component component
      = { search->closed_count, search->closed_count + size };
  while (search->open.count >= rank)
    {
      uint32_t node = search->open.items[--search->open.count];
      search->rank[node] = CLOSED;
      search->cycles->component_of[node] = component;
      search->cycles->order[search->closed_count++] = node;
    }
}

static void
reach (struct visit *visit, uint32_t rank)
{
  if (rank < visit->lowest)
    visit->lowest = rank;
}

static void
leave (struct search *search)
{
  struct visit visit = search->path.items[--search->path.count];
  if (visit.lowest == search->rank[visit.node])
    close_component (search, visit.lowest);
  else
    reach (VECTOR_LAST (&search->path), visit.lowest);
}

static void
step (struct search *search)
{
  struct visit *visit = VECTOR_LAST (&search->path);
  if (visit->next_caller == search->callers->first[visit->node + 1])
    {
      leave (search);
      return;
    }
  uint32_t caller = search->callers->items[visit->next_caller++].node;
  uint32_t rank = caller == NODE_OUTSIDE ? CLOSED : search->rank[caller];
  if (rank == UNSEEN)
    enter (search, caller);
  else
    reach (visit, rank);
}

void
cycles_init (struct cycles *cycles, const struct callers *callers)
{
  uint32_t count = callers->node_count;
  cycles->order = XNEWVEC (uint32_t, count);
  cycles->component_of = XNEWVEC (struct component, count);
  AUTO_FREE uint32_t *rank = XCNEWVEC (uint32_t, count);
  struct search search
      = { .callers = callers, .cycles = cycles, .rank = rank };
  for (uint32_t node = 0; node < count; node++)
    if (rank[node] == UNSEEN)
      for (enter (&search, node); search.path.count;)
        step (&search);
  free (search.open.items);
  free (search.path.items);
}

void
cycles_deinit (struct cycles *cycles)
{
  free (cycles->order);
  free (cycles->component_of);
}
