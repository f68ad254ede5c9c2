#include "callstack/proved_ranges.h"

#include "callstack/cycles.h"
#include "callstack/possible_calls.h"
#include "callstack/tuning.h"

enum
{
  MASK_BITS = 64
};

/* What is worked out for a vertex of the possible calls.  */
struct bounds
{
  uint64_t self, dominated, reached;
  uint32_t dominator; /* The immediate one, which has a lower number.  */
  bool has_callees;
};

/* Move each vertex up the tree of the search until its parent is above all its
   callers, as in the algorithm of Cooper, Harvey and Kennedy.  Fail if that
   takes too long.  */
static bool
find_dominators (struct bounds *vertices, const struct adjacency *adjacency)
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
sum_dominated (struct bounds *vertices, const struct adjacency *adjacency)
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
raise_bits (struct bounds *vertices, const struct components *components,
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
sum_reached (struct bounds *vertices, const struct adjacency *adjacency)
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
    vertices[i].reached = vertices[i].has_callees ? vertices[i].reached + rest
                                                  : vertices[i].self;
}

/* Unsampled code matters mostly as a possible caller of code without arcs.
   Reading all of it is worth a budget in proportion to the time there.  */
static uint64_t
byte_budget (const struct graph *graph, struct callbacks *callbacks,
             const uint64_t *self, uint64_t total)
{
  uint64_t uncounted = 0, size = 0;
  VECTOR_FOR_EACH (node, &graph->nodes)
    if (!callbacks_is_counted (callbacks, node->function)
        && (!node->function || node->function != callbacks->main))
      uncounted += self[node - graph->nodes.items];
  VECTOR_FOR_EACH (section, &callbacks->cache->image->sections)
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
add_facts (const struct graph *graph, const struct callbacks *callbacks,
           uint64_t total, facts_list *facts)
{
  const struct image *image = callbacks->cache->image;
  VECTOR_FOR_EACH (node, &graph->nodes)
    VECTOR_PUSH (facts, (struct function_facts){
                            .start = node->start,
                            .inclusive_max = total,
                            .is_startup = node->function
                                          && node->function == callbacks->main,
                            .is_outside_range = profiled_range_misses (
                                &callbacks->range, node->function) });
  VECTOR_FOR_EACH (edge, &graph->edges)
    {
      struct function_facts *callee = &facts->items[edge->callee];
      const struct function *function
          = graph->nodes.items[edge->callee].function;
      callee->has_arc |= edge->calls > 0;
      callee->may_miss_calls |= edge_is_false (edge)
                                || (!edge->calls
                                    && (image->has_libraries
                                        || !profiled_range_holds (
                                            &callbacks->range, edge->site)));
      /* The calls of a stub are those of the library's function behind it.  */
      callee->is_outside_range
          |= edge->calls && function && function->kind == FUNCTION_STUB;
    }
  /* Unless it exports all, a linker exports only what a library refers to.  */
  if (callbacks->main && !callbacks->libraries.exports_all)
    VECTOR_FOR_EACH (symbol, &image->linkage.symbols)
      {
        uint32_t node
            = graph_node_of (graph, callbacks_export (callbacks, symbol));
        if (node != NO_NODE)
          facts->items[node].may_miss_calls = true;
      }
}

/* Return the bounds of each of POSSIBLE's vertices.  SELF is by node.  */
static struct bounds *
find_bounds (const struct possible_calls *possible, const uint64_t *self)
{
  struct bounds *all = XNEWVEC (struct bounds, possible->vertices.count);
  VECTOR_FOR_EACH (vertex, &possible->vertices)
    all[vertex - possible->vertices.items]
        = (struct bounds){ .self
                           = vertex->node == NO_NODE ? 0 : self[vertex->node],
                           .dominator = vertex->first_caller,
                           .has_callees = vertex->has_callees };
  CLEANUP (adjacency_deinit) struct adjacency adjacency;
  adjacency_init (&adjacency, &possible->graph);
  sum_dominated (all, &adjacency);
  sum_reached (all, &adjacency);
  return all;
}

static void
narrow (struct proved_ranges *ranges, const struct possible_calls *possible,
        const uint64_t *self, bool one_of_many)
{
  AUTO_FREE struct bounds *all = find_bounds (possible, self);
  ranges->unlisted_max
      = possible->has_unread_code ? all[VERTEX_UNKNOWN].reached : 0;
  for (size_t i = 0; i < possible->vertices.count; i++)
    {
      const struct vertex *vertex = &possible->vertices.items[i];
      bool is_node = vertex->node != NO_NODE;
      if (!is_node
          && !(one_of_many && vertex->function
               && (all[i].reached || vertex->outside_caller)))
        continue;
      if (!is_node)
        VECTOR_PUSH (&ranges->facts, (struct function_facts){
                                         .start = vertex->function->start });
      struct function_facts *facts = is_node
                                         ? &ranges->facts.items[vertex->node]
                                         : VECTOR_LAST (&ranges->facts);
      facts->inclusive_min = all[i].dominated;
      facts->inclusive_max = all[i].reached;
      facts->is_startup = i < possible->startup_end;
      facts->may_miss_calls |= vertex->outside_caller != 0;
    }
}

void
proved_ranges_init (struct proved_ranges *ranges, const struct graph *graph,
                    const struct recording *recording,
                    struct callbacks *callbacks, bool one_of_many)
{
  AUTO_FREE uint64_t *self = XCNEWVEC (uint64_t, graph->nodes.count);
  while (ranges->metric < METRIC_LIMIT
         && !graph->weights[ranges->metric].count)
    ranges->metric++;
  if (ranges->metric < METRIC_LIMIT)
    VECTOR_FOR_EACH (weight, &graph->weights[ranges->metric])
      {
        ranges->unlisted_max += weight->value;
        /* No function's time includes the profiler's.  */
        if (!function_is_profiler (graph->nodes.items[weight->node].function))
          self[weight->node] += weight->value;
      }
  add_facts (graph, callbacks, ranges->unlisted_max, &ranges->facts);
  if (graph->edges.count > EDGE_LIMIT)
    return;

  CLEANUP (possible_calls_deinit) struct possible_calls possible = { 0 };
  possible_calls_init (
      &possible, graph, callbacks,
      byte_budget (graph, callbacks, self, ranges->unlisted_max));
  narrow (ranges, &possible, self, one_of_many);
  if (recording->arcs_are_samples)
    add_sampled_arcs (graph, self, ranges->facts.items);
}
