#include "callstack/ranges.h"

#include "base/sort.h"
#include "callstack/cycles.h"

enum
{
  /* Above main, and above everything that has an unknown caller.  */
  ROOT,

  /* Stands for pointers and libraries.  A call that cannot be followed leads
     here, and from here to whatever may be called in that way.  */
  UNKNOWN
};

enum
{
  NO_NODE = UINT32_MAX,
  MASK_BITS = 64,

  /* Limits of the work, beyond which the ranges get wider.  The bytes are of
     code that is not known to have run.  */
  SMALL_BYTE_BUDGET = 1 << 14,
  LARGE_BYTE_BUDGET = 2 << 20,
  STEP_BUDGET = 1 << 21,
  EDGE_LIMIT = 200000
};

/* A node of the graph, or another function that may have run.  */
struct vertex
{
  const struct function *function;
  uint32_t node;
  uint32_t dominator; /* The immediate one, which has a lower number.  */
  uint64_t self, dominated, reached;
  bool is_counted, has_callees;
};

struct explorer
{
  const struct graph *graph;
  const struct image *image;
  struct callbacks *callbacks;
  uint64_t *self;                                /* For each node.  */
  uint32_t *vertex_of_node, *vertex_of_function; /* ROOT until it has one.  */
  VECTOR (struct vertex) vertices;
  struct graph possible; /* Its nodes are the vertices.  */
  size_t explored;
  size_t startup_end; /* Main and its caller are the vertices before this.  */
  uint64_t budget;
  bool has_unread_code;
};

static void
explorer_deinit (struct explorer *explorer)
{
  free (explorer->self);
  free (explorer->vertex_of_node);
  free (explorer->vertex_of_function);
  free (explorer->vertices.items);
  graph_deinit (&explorer->possible);
}

static uint32_t
node_of (const struct graph *graph, const struct function *function)
{
  size_t rank = VECTOR_RANK (&graph->nodes, start, function->start);
  return rank && graph->nodes.items[rank - 1].function == function
             ? (uint32_t)rank - 1
             : NO_NODE;
}

static void
add_edge (struct explorer *explorer, uint32_t from, uint32_t to)
{
  /* Start-up code calls main once, and no pointer leads back there.  */
  if (to > UNKNOWN && to < explorer->startup_end
      && !explorer->vertices.items[from].is_counted)
    return;
  explorer->vertices.items[from].has_callees = true;
  VECTOR_PUSH (&explorer->possible.edges,
               (struct edge){ .share = 1, .caller = from, .callee = to });
}

/* Return a new vertex, which FROM is the first to call.  */
static uint32_t
add_vertex (struct explorer *explorer, uint32_t from,
            const struct function *function, uint32_t node)
{
  struct vertex vertex
      = { .function = function, .node = node, .dominator = from };
  uint32_t number = (uint32_t)explorer->vertices.count;
  if (node != NO_NODE)
    {
      vertex.self = explorer->self[node];
      explorer->vertex_of_node[node] = number;
    }
  if (function)
    explorer->vertex_of_function[function - explorer->image->functions.items]
        = number;
  VECTOR_PUSH (&explorer->vertices, vertex);
  return number;
}

static void
add_call (struct explorer *explorer, uint32_t from,
          const struct function *function)
{
  uint32_t to
      = explorer
            ->vertex_of_function[function - explorer->image->functions.items];
  if (to == ROOT)
    to = add_vertex (explorer, from, function,
                     node_of (explorer->graph, function));
  add_edge (explorer, from, to);
}

static void
add_call_to_node (struct explorer *explorer, uint32_t from, uint32_t node)
{
  uint32_t to = explorer->vertex_of_node[node];
  if (to == ROOT)
    to = add_vertex (explorer, from,
                     explorer->graph->nodes.items[node].function, node);
  add_edge (explorer, from, to);
}

/* Add the edges and the callbacks whose sites are in [START, LAST].  */
static void
follow_sites (struct explorer *explorer, uint32_t from, uint64_t start,
              uint64_t last)
{
  const struct graph *graph = explorer->graph;
  const struct callbacks *callbacks = explorer->callbacks;
  for (size_t i = VECTOR_RANK (&graph->edges, site, last);
       i-- > 0 && graph->edges.items[i].site >= start;)
    add_call_to_node (explorer, from, graph->edges.items[i].callee);
  for (size_t i = VECTOR_RANK (&callbacks->list, site, last);
       i-- > 0 && callbacks->list.items[i].site >= start;)
    {
      const struct callback *callback = &callbacks->list.items[i];
      if (callback->is_local || explorer->image->has_libraries)
        add_call (explorer, callback->is_local ? from : UNKNOWN,
                  callback->function);
    }
}

static bool
is_local_callback (const struct callbacks *callbacks, uint64_t site)
{
  size_t rank = VECTOR_RANK (&callbacks->list, site, site);
  return rank && callbacks->list.items[rank - 1].site == site
         && callbacks->list.items[rank - 1].is_local;
}

/* Add what FUNCTION's code shows and no arc could.  Return whether it also has
   a branch that cannot be followed.  */
static bool
follow_code (struct explorer *explorer, uint32_t from,
             const struct function *function)
{
  struct callbacks *callbacks = explorer->callbacks;
  const reference_list *references
      = callbacks_references (callbacks, function);
  bool is_open = !callbacks->code.set->finds_indirect_jumps;
  VECTOR_FOR_EACH (reference, references)
    {
      const struct function *target = reference->target;
      if (reference->kind == REFERENCE_IMPORT
          || (callbacks->mcount && reference->operand == callbacks->mcount))
        continue;
      bool is_unread = target && !explorer->budget
                       && node_of (explorer->graph, target) == NO_NODE;
      explorer->has_unread_code |= is_unread;
      is_open |= !target || is_unread;
      if (!target || is_unread)
        continue;
      if (reference_is_branch (reference))
        {
          /* mcount drops a call while another thread is counting one.  */
          if (!callbacks_is_counted (callbacks, target)
              || (callbacks->has_threads
                  && node_of (explorer->graph, target) != NO_NODE))
            add_call (explorer, from, target);
        }
      else if (callbacks_may_miss_calls (callbacks, target)
               && !is_local_callback (callbacks, reference->site))
        add_call (explorer, UNKNOWN, target);
    }
  return is_open;
}

/* The code of a node has been read already.  Other code is on the budget.  */
static bool
can_read (struct explorer *explorer, const struct vertex *vertex)
{
  if (!vertex->function || !explorer->callbacks->cache->functions)
    return false;
  uint64_t size = vertex->function->end - vertex->function->start;
  if (vertex->node != NO_NODE)
    return true;
  explorer->budget -= min_u64 (explorer->budget, size);
  return explorer->budget > 0;
}

/* A vertex is open if it may make a call that leads to UNKNOWN.  */
static void
explore_vertex (struct explorer *explorer, uint32_t from)
{
  struct vertex vertex = explorer->vertices.items[from];
  const struct function *function = vertex.function;
  bool is_open = true;
  if (function && function->kind == FUNCTION_STUB)
    is_open = explorer->image->has_libraries
              && !function_never_calls_back (function);
  else if (can_read (explorer, &vertex))
    is_open = follow_code (explorer, from, function);
  else if (function_is_profiler (function))
    is_open = false;
  else
    explorer->has_unread_code = true;
  if (is_open)
    add_edge (explorer, from, UNKNOWN);

  if (vertex.node != NO_NODE)
    {
      const struct span *span = &explorer->graph->nodes.items[vertex.node];
      explorer->vertices.items[from].is_counted
          = function && callbacks_is_counted (explorer->callbacks, function);
      follow_sites (explorer, from, span->start, span->end - 1);
    }
  else if (function)
    follow_sites (explorer, from, function->start, function->end - 1);
}

static void
explore (struct explorer *explorer)
{
  while (explorer->explored < explorer->vertices.count)
    explore_vertex (explorer, (uint32_t)explorer->explored++);
}

static bool
node_is_counted (const struct explorer *explorer, uint32_t node)
{
  const struct function *function
      = explorer->graph->nodes.items[node].function;
  return function && callbacks_is_counted (explorer->callbacks, function);
}

static void
explore_tables (struct explorer *explorer)
{
  struct callbacks *callbacks = explorer->callbacks;
  const struct code_cache *cache = callbacks->cache;
  for (size_t i = 0; cache->functions && i < cache->image->functions.count;
       i++)
    {
      const struct function *function = &cache->image->functions.items[i];
      if (!cache->is_in_table[i])
        continue;
      if (!explorer->budget)
        {
          explorer->has_unread_code = true;
          return;
        }
      if (callbacks_may_miss_calls (callbacks, function))
        add_call (explorer, UNKNOWN, function);
      explore (explorer);
    }
}

/* What ran and is still unreached has an unknown caller.  That is first sought
   above the functions that have no arc.  */
static void
explore_unreached (struct explorer *explorer)
{
  uint32_t count = (uint32_t)explorer->graph->nodes.count;
  for (int is_last = 0; is_last < 2; is_last++)
    {
      for (uint32_t node = 0; node < count; node++)
        if (explorer->vertex_of_node[node] == ROOT
            && (is_last || !node_is_counted (explorer, node)))
          add_call_to_node (explorer, UNKNOWN, node);
      explore (explorer);
    }
  /* Code that was not read may call anything that does not count calls.  */
  for (uint32_t node = 0; explorer->has_unread_code && node < count; node++)
    if (!node_is_counted (explorer, node))
      add_call_to_node (explorer, UNKNOWN, node);
}

/* A static program has an arc from the start-up code to main.  */
static void
add_main (struct explorer *explorer, const struct function *function)
{
  uint32_t above = ROOT, main_node = node_of (explorer->graph, function);
  VECTOR_FOR_EACH (edge, &explorer->graph->edges)
    if (above == ROOT && edge->callee == main_node && edge->calls
        && edge->caller != NODE_OUTSIDE && edge->caller != main_node
        && !node_is_counted (explorer, edge->caller))
      {
        add_call_to_node (explorer, ROOT, edge->caller);
        above = explorer->vertex_of_node[edge->caller];
      }
  add_call (explorer, above, function);
  explorer->startup_end = explorer->vertices.count;
}

static void
find_possible_calls (struct explorer *explorer)
{
  for (; explorer->explored <= UNKNOWN; explorer->explored++)
    VECTOR_PUSH (&explorer->vertices, (struct vertex){ .node = NO_NODE });
  add_edge (explorer, ROOT, UNKNOWN);
  if (explorer->callbacks->main)
    add_main (explorer, explorer->callbacks->main);
  follow_sites (explorer, UNKNOWN, ARC_FROM_OUTSIDE, ARC_FROM_OUTSIDE);
  explore (explorer);
  explore_tables (explorer);
  explore_unreached (explorer);
  for (size_t i = 0; i < explorer->vertices.count; i++)
    VECTOR_PUSH (&explorer->possible.nodes, (struct span){ 0 });
}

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
      for (uint32_t callee = UNKNOWN + 1; callee < graph->nodes.count;
           callee++)
        FOR_EACH_CALLER (caller, adjacency, callee)
          {
            uint32_t *best = &vertices[callee].dominator, other = caller->node;
            for (steps++; *best != other && *best != ROOT; steps++)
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
  for (size_t i = adjacency->graph->nodes.count; i-- > UNKNOWN;)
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
    vertices[i].reached = vertices[i].has_callees ? vertices[i].reached + rest
                                                  : vertices[i].self;
}

/* Unsampled code matters mostly as a possible caller of code without arcs.
   Reading all of it is worth a budget in proportion to the time there.  */
static void
sum_self_times (struct explorer *explorer, const weight_list *weights)
{
  uint64_t total = 0, uncounted = 0;
  VECTOR_FOR_EACH (weight, weights)
    explorer->self[weight->node] += weight->value;
  for (uint32_t node = 0; node < explorer->graph->nodes.count; node++)
    {
      const struct function *function
          = explorer->graph->nodes.items[node].function;
      total += explorer->self[node];
      if (function_is_profiler (function))
        explorer->self[node] = 0; /* No function's time includes it.  */
      else if (!node_is_counted (explorer, node)
               && (!function || function != explorer->callbacks->main))
        uncounted += explorer->self[node];
    }
  uint64_t size = 0;
  VECTOR_FOR_EACH (section, &explorer->image->sections)
    size += section->end - section->start;
  bool reads_all
      = uncounted && size <= scale_u64 (LARGE_BYTE_BUDGET, uncounted, total);
  explorer->budget = reads_all ? LARGE_BYTE_BUDGET : SMALL_BYTE_BUDGET;
}

/* Arcs that count samples measure how much of each function's self time is
   directly under each caller.  */
static void
add_sampled_arcs (const struct explorer *explorer,
                  struct function_facts *facts)
{
  const struct graph *graph = explorer->graph;
  AUTO_FREE uint64_t *samples = XCNEWVEC (uint64_t, graph->nodes.count);
  AUTO_FREE uint64_t *below = XCNEWVEC (uint64_t, graph->nodes.count);
  VECTOR_FOR_EACH (edge, &graph->edges)
    samples[edge->callee] += edge->calls;
  VECTOR_FOR_EACH (edge, &graph->edges)
    if (edge->calls && edge->caller != NODE_OUTSIDE
        && edge->caller != edge->callee)
      below[edge->caller] += scale_u64 (explorer->self[edge->callee],
                                        edge->calls, samples[edge->callee]);
  for (size_t i = 0; i < graph->nodes.count; i++)
    facts[i].inclusive_min
        = max_u64 (facts[i].inclusive_min, explorer->self[i] + below[i]);
}

/* Only on x86 does a stub have its function's name.  */
static void
add_library_calls (struct callbacks *callbacks, const struct span *node,
                   struct profile *profile)
{
  static const char *const failures[]
      = { "stack_chk_fail", "assert_fail", "abort", "Unwind_Resume", NULL };
  const reference_list *references
      = callbacks_references (callbacks, node->function);
  VECTOR_FOR_EACH (reference, references)
    if (reference_is_branch (reference) && reference->operand
        && reference->operand != callbacks->mcount
        && reference_leaves_image (reference, callbacks->cache->image)
        && !function_is_profiler (reference->target)
        && !function_has_name (reference->target, failures))
      VECTOR_PUSH (&profile->library_calls,
                   (struct library_call){
                       node->start, reference->target ? reference->target->name
                                                      : "<plt>" });
}

/* Start with the range from nothing to everything.  */
static void
add_facts (const struct graph *graph, struct callbacks *callbacks,
           struct profile *profile)
{
  bool has_libraries = callbacks->cache->image->has_libraries;
  VECTOR_FOR_EACH (node, &graph->nodes)
    {
      VECTOR_PUSH (&profile->facts,
                   (struct function_facts){
                       .start = node->start,
                       .inclusive_max = UINT64_MAX,
                       .is_startup = node->function
                                     && node->function == callbacks->main });
      if (has_libraries)
        add_library_calls (callbacks, node, profile);
    }
  VECTOR_FOR_EACH (edge, &graph->edges)
    if (edge->calls)
      profile->facts.items[edge->callee].has_arc = true;
    else
      profile->facts.items[edge->callee].has_inferred_caller = has_libraries;
}

void
ranges_add (const struct graph *graph, const struct recording *recording,
            struct callbacks *callbacks, struct profile *profile)
{
  add_facts (graph, callbacks, profile);
  if (graph->edges.count > EDGE_LIMIT)
    return;

  const struct image *image = callbacks->cache->image;
  CLEANUP (explorer_deinit)
  struct explorer explorer
      = { .graph = graph,
          .image = image,
          .callbacks = callbacks,
          .self = XCNEWVEC (uint64_t, graph->nodes.count),
          .vertex_of_node = XCNEWVEC (uint32_t, graph->nodes.count),
          .vertex_of_function = XCNEWVEC (uint32_t, image->functions.count) };
  sum_self_times (&explorer, &graph->weights[profile_main_metric (profile)]);
  find_possible_calls (&explorer);

  CLEANUP (adjacency_deinit) struct adjacency adjacency;
  adjacency_init (&adjacency, &explorer.possible);
  sum_dominated (explorer.vertices.items, &adjacency);
  sum_reached (explorer.vertices.items, &adjacency);
  VECTOR_FOR_EACH (facts, &profile->facts)
    {
      uint32_t vertex = explorer.vertex_of_node[facts - profile->facts.items];
      facts->inclusive_min = explorer.vertices.items[vertex].dominated;
      facts->inclusive_max = explorer.vertices.items[vertex].reached;
      facts->is_startup = vertex < explorer.startup_end;
    }
  if (recording->arcs_are_samples)
    add_sampled_arcs (&explorer, profile->facts.items);
}
