/* Each metric rises from where it was measured to the roots, callees first,
   and leaves behind a network of flows from which the stacks are made.  The
   vertices are the nodes, then the root, then the routes through cycles.  */

#include "callstack/synth.h"

#include "base/apportion.h"
#include "callstack/flow_to_stacks.h"
#include "callstack/routes.h"

enum
{
  /* A metric's total, in grains.  */
  GRAINS = 1024,
  GRAINS_OF_CALLS = 128
};

/* One metric on its way up.  */
struct metric_flow
{
  const struct adjacency *adjacency;
  uint32_t metric;
  struct flow_network network;
  VECTOR (uint64_t) load; /* What leaves each vertex.  */
};

/* Return the first of COUNT new vertices.  */
static uint32_t
add_vertices (struct metric_flow *state, size_t count)
{
  uint32_t first = state->network.vertex_count;
  VECTOR_RESERVE (&state->load, count);
  memset (state->load.items + first, 0, count * sizeof (uint64_t));
  state->load.count += count;
  state->network.vertex_count += (uint32_t)count;
  return first;
}

/* FLOW is from a vertex or from NODE_OUTSIDE.  */
static void
add_flow (struct metric_flow *state, struct flow flow)
{
  if (!flow.amount)
    return;
  if (flow.from == NODE_OUTSIDE)
    {
      flow.from = state->network.root;
      flow.site = NO_ADDRESS;
    }
  state->load.items[flow.from] += flow.amount;
  VECTOR_PUSH (&state->network.flows, flow);
}

/* Calls belong to the caller until the last step, so that each is under the
   very site that made it.  */
static void
add_measurements (struct metric_flow *state, const struct graph *graph)
{
  if (state->metric == METRIC_CALLS)
    VECTOR_FOR_EACH (edge, &graph->edges)
      add_flow (state, (struct flow){ edge->calls, edge->site,
                                      graph->nodes.items[edge->callee].start,
                                      edge->caller, VERTEX_SAMPLE });
  else
    VECTOR_FOR_EACH (weight, &graph->weights[state->metric])
      add_flow (state,
                (struct flow){ weight->value, NO_ADDRESS, weight->address,
                               weight->node, VERTEX_SAMPLE });
}

static void
metric_flow_init (struct metric_flow *state, const struct adjacency *adjacency,
                  uint32_t metric)
{
  *state = (struct metric_flow){ .adjacency = adjacency, .metric = metric };
  add_vertices (state, adjacency->graph->nodes.count);
  state->network.root = add_vertices (state, 1);
  VECTOR_RESERVE (&state->network.flows,
                  adjacency->graph->edges.count
                      + 2 * adjacency->graph->nodes.count);
  add_measurements (state, adjacency->graph);

  uint64_t total = 0;
  VECTOR_FOR_EACH (load, &state->load)
    total += *load;
  state->network.grain
      = 1 + total / (metric == METRIC_CALLS ? GRAINS_OF_CALLS : GRAINS);
}

static void
metric_flow_deinit (struct metric_flow *state)
{
  free (state->network.flows.items);
  free (state->load.items);
}

/* Return the flow along the edge at INDEX, or from the root for NO_ADDRESS. */
static struct flow
flow_along (const struct metric_flow *state, uint64_t index, uint32_t to,
            uint64_t amount)
{
  struct flow flow = { .amount = amount, .from = NODE_OUTSIDE, .to = to };
  if (index != NO_ADDRESS)
    {
      const struct edge *edge = &state->adjacency->graph->edges.items[index];
      flow.from = edge->caller;
      flow.site = edge->site;
    }
  return flow;
}

/* Return the index of the busiest edge into NODE, or NO_ADDRESS.  */
static uint64_t
main_edge (const struct adjacency *adjacency, uint32_t node)
{
  const struct caller *best = NULL;
  FOR_EACH_CALLER (caller, adjacency, node)
    if (!best || caller->share > best->share)
      best = caller;
  return best ? best->edge : NO_ADDRESS;
}

/* gprof's rule, for a node that is in no cycle.  Every edge has calls, so
   those too few to see stay together: sharing them would multiply stacks.  */
static void
charge_callers (struct metric_flow *state, uint32_t node)
{
  const struct adjacency *adjacency = state->adjacency;
  struct apportion split = { .amount = state->load.items[node],
                             .total_weight = adjacency->nodes[node].shares };
  if (!split.amount)
    return;
  if (!split.total_weight
      || (state->metric == METRIC_CALLS
          && split.amount < state->network.grain))
    add_flow (state, flow_along (state, main_edge (adjacency, node), node,
                                 split.amount));
  else
    FOR_EACH_CALLER (caller, adjacency, node)
      add_flow (state, flow_along (state, caller->edge, node,
                                   apportion_next (&split, caller->share)));
}

/* Spread MEMBER's load over routes, about a grain to each.  Route R has the
   vertex BASE + R.  */
static void
charge_routes (struct metric_flow *state, struct routes *routes,
               uint32_t member, uint32_t base)
{
  uint32_t node = routes->cycle->nodes[member];
  uint64_t load = state->load.items[node], grain = state->network.grain;
  uint64_t draws = (load + grain / 2) / grain;
  struct apportion split
      = { .amount = load, .total_weight = max_u64 (draws, 1) };
  for (uint64_t i = 0; i < split.total_weight; i++)
    {
      uint32_t from = base
                      + (draws ? routes_draw (routes, member)
                               : routes_likeliest (routes, member));
      add_vertices (state, base + (route_uid)routes->steps.count
                               - state->network.vertex_count);
      add_flow (state, (struct flow){ .amount = apportion_next (&split, 1),
                                      .site = NO_ADDRESS,
                                      .from = from,
                                      .to = node });
    }
}

static void
charge_cycle (struct metric_flow *state, struct routes *routes)
{
  uint32_t base = state->network.vertex_count;
  for (uint32_t member = 0; member < routes->cycle->size; member++)
    charge_routes (state, routes, member, base);
  for (route_uid route = (route_uid)routes->steps.count;
       route-- > ROUTE_FIRST;)
    {
      const struct route_step *step = routes->steps.items[route];
      struct flow flow = flow_along (state, step->edge, base + route,
                                     state->load.items[base + route]);
      if (step->parent != ROUTE_EMPTY)
        flow.from = base + step->parent;
      add_flow (state, flow);
    }
}

static void
charge_component (struct metric_flow *metrics, size_t count,
                  const struct cycle *cycle, const struct image *image)
{
  if (cycle->size == 1)
    {
      for (size_t i = 0; i < count; i++)
        charge_callers (&metrics[i], cycle->nodes[0]);
      return;
    }
  CLEANUP (routes_deinit) struct routes routes;
  routes_init (&routes, cycle, image);
  for (size_t i = 0; i < count; i++)
    charge_cycle (&metrics[i], &routes);
}

static void
charge_all (struct metric_flow *metrics, size_t count,
            const struct adjacency *adjacency, const struct image *image)
{
  CLEANUP (components_deinit) struct components components;
  components_init (&components, adjacency);
  for (size_t i = components.count; i-- > 0;)
    {
      struct cycle cycle = components_cycle (&components, i);
      charge_component (metrics, count, &cycle, image);
    }
}

void
synth_stacks (const struct graph *graph, uint32_t thread,
              struct profile *profile)
{
  CLEANUP (adjacency_deinit) struct adjacency adjacency;
  adjacency_init (&adjacency, graph);
  struct metric_flow metrics[METRIC_LIMIT];
  size_t count = 0;
  for (uint32_t metric = 0; metric < METRIC_LIMIT; metric++)
    if (metric == METRIC_CALLS || graph->weights[metric].count)
      metric_flow_init (&metrics[count++], &adjacency, metric);

  charge_all (metrics, count, &adjacency,
              profile->modules.count ? profile->modules.items[0] : NULL);
  for (struct metric_flow *state = metrics; state < metrics + count; state++)
    {
      flow_to_stacks (
          &state->network,
          (struct sample){ .thread = thread, .metric = state->metric },
          profile);
      metric_flow_deinit (state);
    }
}
