/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Tarjan's algorithm, from callees to callers, on a stack of its own.  */

#include "callstack/cycles.h"

/* As ranks: not reached yet, and already in a component.  */
static const uint32_t UNSEEN = 0, CLOSED = UINT32_MAX;

struct visit
{
  uint32_t node, next_caller;
  uint32_t lowest; /* The lowest rank that can be reached from here.  */
};

struct tarjan
{
  struct components *found;
  uint32_t closed_count;
  uint32_t *rank; /* For each node, its place in OPEN, from 1.  */
  VECTOR (uint32_t) open;
  VECTOR (struct visit) path;
};

static void
enter (struct tarjan *search, uint32_t node)
{
  VECTOR_PUSH (&search->open, node);
  uint32_t rank = search->rank[node] = (uint32_t)search->open.count;
  uint32_t first = search->found->adjacency->nodes[node].first_caller;
  VECTOR_PUSH (&search->path, (struct visit){ node, first, rank });
}

/* Make a component of the open nodes from RANK on.  For now a node's place is
   its component's number, and a component's start is its end.  */
static void
close_component (struct tarjan *search, uint32_t rank)
{
  struct components *found = search->found;
  while (search->open.count >= rank)
    {
      uint32_t node = search->open.items[--search->open.count];
      search->rank[node] = CLOSED;
      found->place[node] = (uint32_t)found->count;
      search->closed_count++;
    }
  VECTOR_PUSH (&found->starts, search->closed_count);
  found->count++;
}

static void
reach (struct visit *visit, uint32_t rank)
{
  if (rank < visit->lowest)
    visit->lowest = rank;
}

static void
leave (struct tarjan *search)
{
  struct visit visit = search->path.items[--search->path.count];
  if (visit.lowest == search->rank[visit.node])
    close_component (search, visit.lowest);
  else
    reach (VECTOR_LAST (&search->path), visit.lowest);
}

static void
step (struct tarjan *search)
{
  const struct adjacency *adjacency = search->found->adjacency;
  struct visit *visit = VECTOR_LAST (&search->path);
  if (visit->next_caller == adjacency->nodes[visit->node + 1].first_caller)
    {
      leave (search);
      return;
    }
  uint32_t caller = adjacency->callers[visit->next_caller++].node;
  uint32_t rank = caller == NODE_OUTSIDE ? CLOSED : search->rank[caller];
  if (rank == UNSEEN)
    enter (search, caller);
  else
    reach (visit, rank);
}

/* Members keep the graph's order, so that a pass over a large cycle reads
   memory in sequence.  */
static void
place_nodes (struct components *components, uint32_t count)
{
  for (uint32_t node = count; node-- > 0;)
    {
      uint32_t place = --components->starts.items[components->place[node]];
      components->place[node] = place;
      components->order[place] = node;
    }
  VECTOR_PUSH (&components->starts, count);
}

void
components_init (struct components *components,
                 const struct adjacency *adjacency)
{
  size_t count = adjacency->graph->nodes.count;
  *components = (struct components){ .adjacency = adjacency,
                                     .order = XNEWVEC (uint32_t, count),
                                     .place = XNEWVEC (uint32_t, count) };
  AUTO_FREE uint32_t *rank = XCNEWVEC (uint32_t, count);
  struct tarjan search = { .found = components, .rank = rank };
  for (uint32_t node = 0; node < count; node++)
    if (rank[node] == UNSEEN)
      for (enter (&search, node); search.path.count;)
        step (&search);
  free (search.open.items);
  free (search.path.items);
  place_nodes (components, (uint32_t)count);
}

void
components_deinit (struct components *components)
{
  free (components->order);
  free (components->place);
  free (components->starts.items);
}

struct cycle
components_cycle (const struct components *components, size_t index)
{
  const uint32_t *starts = &components->starts.items[index];
  return (struct cycle){ .adjacency = components->adjacency,
                         .nodes = components->order + starts[0],
                         .size = starts[1] - starts[0],
                         .place = components->place,
                         .start = starts[0] };
}
