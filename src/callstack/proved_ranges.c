/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The range of each function's inclusive time that a recording proves.  In the
   graph of every call that may have run, it is at least the self time of what
   the function dominates, and at most that of all it can reach.  */

#include "callstack/cycles.h"
#include "callstack/possible_calls.h"
#include "callstack/tuning.h"

enum
{
  MASK_BITS = 64
};

/* Move each vertex up the tree of the search until its parent is above all its
   callers, as in the algorithm of Cooper, Harvey and Kennedy.  Fail if that
   takes too long.  */
static bool
find_dominators (struct vertex *vertices, const struct adjacency *adjacency)
{
  const struct graph *graph = adjacency->graph;
  uint64_t steps = 0, budget = STEP_BUDGET + 8 * graph->edges.count;
  for (bool has_moved = true; has_moved;)
    {
      has_moved = false;
      for (uint32_t callee = VERTEX_EXIT + 1; callee < graph->nodes.count;
           callee++)
        FOR_EACH_CALLER (caller, adjacency, callee)
          {
            uint32_t *best = &vertices[callee].dominator, other = caller->node;
            for (steps++; *best != other && *best != VERTEX_ROOT; steps++)
              if (other > *best)
                other = vertices[other].dominator;
              else
                {
                  *best = vertices[*best].dominator;
                  has_moved = true;
                }
            if (steps > budget)
              return false;
          }
    }
  return true;
}

static void
sum_dominated (struct vertex *vertices, const struct adjacency *adjacency)
{
  bool is_known = find_dominators (vertices, adjacency);
  for (size_t i = adjacency->graph->nodes.count; i-- > VERTEX_UNKNOWN;)
    {
      vertices[i].dominated += vertices[i].self;
      if (is_known)
        vertices[vertices[i].dominator].dominated += vertices[i].dominated;
    }
}

/* A strongly connected component that has samples.  */
struct sampled
{
  uint64_t self;
  uint32_t member;
};

/* Add the time of COUNT components to each vertex that reaches them.  One bit
   stands for each, and rises from callees to callers.  */
static void
raise_bits (struct vertex *vertices, const struct components *components,
            const struct sampled *sampled, size_t count)
{
  const struct adjacency *adjacency = components->adjacency;
  AUTO_FREE uint64_t *masks
      = XCNEWVEC (uint64_t, adjacency->graph->nodes.count);
  for (size_t bit = 0; bit < count; bit++)
    masks[sampled[bit].member] = (uint64_t)1 << bit;
  for (size_t i = components->count; i-- > 0;)
    {
      const uint32_t *first = components->order + components->starts.items[i],
                     *end
                     = components->order + components->starts.items[i + 1];
      uint64_t mask = 0, time = 0;
      for (const uint32_t *member = first; member < end; member++)
        mask |= masks[*member];
      for (uint64_t left = mask; left; left &= left - 1)
        time += sampled[__builtin_ctzll (left)].self;
      for (const uint32_t *member = first; mask && member < end; member++)
        {
          vertices[*member].reached += time;
          FOR_EACH_CALLER (caller, adjacency, *member)
            masks[caller->node] |= mask;
        }
    }
}

/* The heaviest components come first.  If the budget runs out, any vertex
   with a callee may reach the rest.  */
static void
sum_reached (struct vertex *vertices, const struct adjacency *adjacency)
{
  const struct graph *graph = adjacency->graph;
  CLEANUP (components_deinit) struct components components;
  AUTO_VECTOR VECTOR (struct sampled) sampled = { 0 };
  components_init (&components, adjacency);
  for (size_t i = 0; i < components.count; i++)
    {
      struct sampled sum = { 0 };
      for (uint32_t place = components.starts.items[i];
           place < components.starts.items[i + 1]; place++)
        sum.self += vertices[sum.member = components.order[place]].self;
      if (sum.self)
        VECTOR_PUSH (&sampled, sum);
    }
  VECTOR_SORT (&sampled, self);
  for (uint64_t steps = 0; sampled.count && steps < STEP_BUDGET;
       steps += graph->edges.count + MASK_BITS * graph->nodes.count)
    {
      size_t count = min_u64 (sampled.count, MASK_BITS);
      sampled.count -= count;
      raise_bits (vertices, &components, sampled.items + sampled.count, count);
    }
  uint64_t rest = 0;
  VECTOR_FOR_EACH (component, &sampled)
    rest += component->self;
  for (size_t i = 0; i < graph->nodes.count; i++)
    vertices[i].reached
        = adjacency->nodes[i + 1].first_edge > adjacency->nodes[i].first_edge
              ? vertices[i].reached + rest
              : vertices[i].self;
}

/* Unsampled code matters mostly as a possible caller of code without arcs.
   Reading all of it is worth a budget in proportion to the time there.  */
static uint64_t
byte_budget (const struct recorded_run *run, const uint64_t *self,
             uint64_t total)
{
  const struct graph *graph = &run->graph;
  uint64_t uncounted = 0, size = 0;
  VECTOR_FOR_EACH (node, &graph->nodes)
    if (!calls_are_counted (run, node->function)
        && (!node->function || node->function != run->main))
      uncounted += self[node - graph->nodes.items];
  VECTOR_FOR_EACH (section, &run->image->sections)
    size += section->end - section->start;
  return uncounted && size <= scale_u64 (LARGE_BYTE_BUDGET, uncounted, total)
             ? LARGE_BYTE_BUDGET
             : SMALL_BYTE_BUDGET;
}

/* Arcs that count samples measure how much of each function's self time is
   directly under each caller.  */
static void
add_sampled_arcs (const struct graph *graph, const uint64_t *self,
                  struct function_facts *facts)
{
  AUTO_FREE uint64_t *samples = XCNEWVEC (uint64_t, graph->nodes.count);
  AUTO_FREE uint64_t *below = XCNEWVEC (uint64_t, graph->nodes.count);
  VECTOR_FOR_EACH (edge, &graph->edges)
    samples[edge->callee] += edge->calls;
  VECTOR_FOR_EACH (edge, &graph->edges)
    if (edge->calls && edge->caller != NODE_OUTSIDE
        && edge->caller != edge->callee)
      below[edge->caller] += scale_u64 (self[edge->callee], edge->calls,
                                        samples[edge->callee]);
  for (size_t i = 0; i < graph->nodes.count; i++)
    facts[i].inclusive_min
        = max_u64 (facts[i].inclusive_min, self[i] + below[i]);
}

/* Start with the range from nothing to TOTAL.  */
static void
add_facts (const struct recorded_run *run, uint64_t total, facts_list *facts)
{
  const struct graph *graph = &run->graph;
  const struct image *image = run->image;
  VECTOR_FOR_EACH (node, &graph->nodes)
    VECTOR_PUSH (
        facts, (struct function_facts){
                   .start = node->start,
                   .inclusive_max = total,
                   .is_startup = node->function && node->function == run->main,
                   .is_outside_range
                   = profiled_range_misses (&run->range, node->function) });
  VECTOR_FOR_EACH (edge, &graph->edges)
    {
      struct function_facts *callee = &facts->items[edge->callee];
      const struct function *function
          = graph->nodes.items[edge->callee].function;
      callee->has_arc |= edge->calls > 0;
      callee->may_miss_calls
          |= edge_is_false (edge)
             || (!edge->calls
                 && (image->has_libraries
                     || !profiled_range_holds (&run->range, edge->site)));
      /* The calls of a stub are those of the library's function behind it.  */
      callee->is_outside_range
          |= edge->calls && function && function->kind == FUNCTION_STUB;
    }
  /* Unless it exports all, a linker exports only what a library refers to.  */
  if (run->main && !run->libraries.exports_all)
    VECTOR_FOR_EACH (symbol, &image->linkage.symbols)
      {
        uint32_t node
            = graph_node_of (graph, exported_function (image, symbol));
        if (node != NO_NODE)
          facts->items[node].may_miss_calls = true;
      }
}

/* SELF is by node.  */
static void
narrow (struct recorded_run *run, struct possible_calls *possible,
        const uint64_t *self)
{
  struct vertex *all = possible->vertices.items;
  VECTOR_FOR_EACH (vertex, &possible->vertices)
    vertex->self = vertex->node == NO_NODE ? 0 : self[vertex->node];
  CLEANUP (adjacency_deinit) struct adjacency adjacency;
  adjacency_init (&adjacency, &possible->graph);
  sum_dominated (all, &adjacency);
  sum_reached (all, &adjacency);

  run->unlisted_max
      = possible->has_unread_code ? all[VERTEX_UNKNOWN].reached : 0;
  VECTOR_FOR_EACH (vertex, &possible->vertices)
    {
      bool is_node = vertex->node != NO_NODE;
      if (!is_node
          && !(run->is_one_of_many && vertex->function
               && (vertex->reached || vertex->has_outside_caller)))
        continue;
      if (!is_node)
        VECTOR_PUSH (&run->facts, (struct function_facts){
                                      .start = vertex->function->start });
      struct function_facts *facts = is_node ? &run->facts.items[vertex->node]
                                             : VECTOR_LAST (&run->facts);
      facts->inclusive_min = vertex->dominated;
      facts->inclusive_max = vertex->reached;
      facts->is_startup = vertex < all + possible->startup_end;
      facts->may_miss_calls |= vertex->has_outside_caller;
    }
}

void
prove_ranges (struct recorded_run *run)
{
  const struct graph *graph = &run->graph;
  AUTO_FREE uint64_t *self = XCNEWVEC (uint64_t, graph->nodes.count);
  run->metric = graph_main_metric (graph);
  if (run->metric < METRIC_LIMIT)
    VECTOR_FOR_EACH (weight, &graph->weights[run->metric])
      {
        run->unlisted_max += weight->value;
        /* No function's time includes the profiler's.  */
        if (!function_is_profiler (graph->nodes.items[weight->node].function))
          self[weight->node] += weight->value;
      }
  add_facts (run, run->unlisted_max, &run->facts);
  if (graph->edges.count > EDGE_LIMIT)
    return;

  struct possible_calls possible = { 0 };
  possible_calls_find (&possible, run,
                       byte_budget (run, self, run->unlisted_max));
  narrow (run, &possible, self);
  free (possible.vertices.items);
  graph_deinit (&possible.graph);
  if (run->recording.arcs_are_samples)
    add_sampled_arcs (graph, self, run->facts.items);
}
