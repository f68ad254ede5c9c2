/* Each metric rises from where it was measured to the roots, callees first,
   and leaves behind a network of flows from which the stacks are made.  The
   junctions are the nodes, then the root, then the routes through cycles.  */

#include "callstack/synth.h"

#include "base/apportion.h"
#include "callstack/network.h"
#include "callstack/routes.h"

enum
{
  /* A metric's total, in grains.  */
  GRAINS = 1024,
  GRAINS_OF_CALLS = 128
};

/* One metric on its way up.  */
struct tally
{
  const struct adjacency *adjacency;
  uint32_t metric;
  struct network network;
  VECTOR (uint64_t) load; /* What leaves each junction.  */
};

/* Return the first of COUNT new junctions.  */
static uint32_t
add_junctions (struct tally *tally, size_t count)
{
  uint32_t first = tally->network.junction_count;
  VECTOR_RESERVE (&tally->load, count);
  memset (tally->load.items + first, 0, count * sizeof (uint64_t));
  tally->load.count += count;
  tally->network.junction_count += (uint32_t)count;
  return first;
}

/* FLOW is from a junction or from NODE_OUTSIDE.  */
static void
add_flow (struct tally *tally, struct flow flow)
{
  if (!flow.amount)
    return;
  if (flow.from == NODE_OUTSIDE)
    {
      flow.from = tally->network.root;
      flow.site = NO_ADDRESS;
    }
  tally->load.items[flow.from] += flow.amount;
  VECTOR_PUSH (&tally->network.flows, flow);
}

/* Calls belong to the caller until the last step, so that each is under the
   very site that made it.  */
static void
add_measurements (struct tally *tally, const struct graph *graph)
{
  if (tally->metric == METRIC_CALLS)
    VECTOR_FOR_EACH (edge, &graph->edges)
      add_flow (tally, (struct flow){ edge->calls, edge->site,
                                      graph->nodes.items[edge->callee].start,
                                      edge->caller, JUNCTION_SAMPLE });
  else
    VECTOR_FOR_EACH (weight, &graph->weights[tally->metric])
      add_flow (tally,
                (struct flow){ weight->value, NO_ADDRESS, weight->address,
                               weight->node, JUNCTION_SAMPLE });
}

static void
tally_init (struct tally *tally, const struct adjacency *adjacency,
            uint32_t metric)
{
  *tally = (struct tally){ .adjacency = adjacency, .metric = metric };
  add_junctions (tally, adjacency->graph->nodes.count);
  tally->network.root = add_junctions (tally, 1);
  VECTOR_RESERVE (&tally->network.flows,
                  adjacency->graph->edges.count
                      + 2 * adjacency->graph->nodes.count);
  add_measurements (tally, adjacency->graph);

  uint64_t total = 0;
  VECTOR_FOR_EACH (load, &tally->load)
    total += *load;
  tally->network.grain
      = 1 + total / (metric == METRIC_CALLS ? GRAINS_OF_CALLS : GRAINS);
}

static void
tally_deinit (struct tally *tally)
{
  free (tally->network.flows.items);
  free (tally->load.items);
}

/* Return the flow along the edge at INDEX, or from the root for NO_ADDRESS. */
static struct flow
flow_along (const struct tally *tally, uint64_t index, uint32_t to,
            uint64_t amount)
{
  struct flow flow = { .amount = amount, .from = NODE_OUTSIDE, .to = to };
  if (index != NO_ADDRESS)
    {
      const struct edge *edge = &tally->adjacency->graph->edges.items[index];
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
charge_callers (struct tally *tally, uint32_t node)
{
  const struct adjacency *adjacency = tally->adjacency;
  struct apportion split = { .amount = tally->load.items[node],
                             .total_weight = adjacency->nodes[node].shares };
  if (!split.amount)
    return;
  if (!split.total_weight
      || (tally->metric == METRIC_CALLS
          && split.amount < tally->network.grain))
    add_flow (tally, flow_along (tally, main_edge (adjacency, node), node,
                                 split.amount));
  else
    FOR_EACH_CALLER (caller, adjacency, node)
      add_flow (tally, flow_along (tally, caller->edge, node,
                                   apportion_next (&split, caller->share)));
}

/* Spread MEMBER's load over routes, about a grain to each.  Route R has the
   junction BASE + R.  */
static void
charge_routes (struct tally *tally, struct routes *routes, uint32_t member,
               uint32_t base)
{
  uint32_t node = routes->cycle->nodes[member];
  uint64_t load = tally->load.items[node], grain = tally->network.grain;
  uint64_t draws = (load + grain / 2) / grain;
  struct apportion split
      = { .amount = load, .total_weight = max_u64 (draws, 1) };
  for (uint64_t i = 0; i < split.total_weight; i++)
    {
      uint32_t from = base
                      + (draws ? routes_draw (routes, member)
                               : routes_likeliest (routes, member));
      add_junctions (tally, base + uid_table_end (&routes->table)
                                - tally->network.junction_count);
      add_flow (tally, (struct flow){ .amount = apportion_next (&split, 1),
                                      .site = NO_ADDRESS,
                                      .from = from,
                                      .to = node });
    }
}

static void
charge_cycle (struct tally *tally, struct routes *routes)
{
  uint32_t base = tally->network.junction_count;
  for (uint32_t member = 0; member < routes->cycle->size; member++)
    charge_routes (tally, routes, member, base);
  for (route_uid route = uid_table_end (&routes->table);
       route-- > STACK_FIRST;)
    {
      const struct frame *step = uid_table_frame (&routes->table, route);
      struct flow flow = flow_along (tally, step->address, base + route,
                                     tally->load.items[base + route]);
      if (step->parent != STACK_EMPTY)
        flow.from = base + step->parent;
      add_flow (tally, flow);
    }
}

static void
charge_component (struct tally *tallies, size_t count,
                  const struct cycle *cycle, const struct image *image)
{
  if (cycle->size == 1)
    {
      for (size_t i = 0; i < count; i++)
        charge_callers (&tallies[i], cycle->nodes[0]);
      return;
    }
  CLEANUP (routes_deinit) struct routes routes;
  routes_init (&routes, cycle, image);
  for (size_t i = 0; i < count; i++)
    charge_cycle (&tallies[i], &routes);
}

static void
charge_all (struct tally *tallies, size_t count,
            const struct adjacency *adjacency, const struct image *image)
{
  CLEANUP (components_deinit) struct components components;
  components_init (&components, adjacency);
  for (size_t i = components.count; i-- > 0;)
    {
      struct cycle cycle = components_cycle (&components, i);
      charge_component (tallies, count, &cycle, image);
    }
}

void
synth_stacks (const struct graph *graph, uint32_t thread,
              struct profile *profile)
{
  CLEANUP (adjacency_deinit) struct adjacency adjacency;
  adjacency_init (&adjacency, graph);
  struct tally tallies[METRIC_LIMIT];
  size_t count = 0;
  for (uint32_t metric = 0; metric < METRIC_LIMIT; metric++)
    if (metric == METRIC_CALLS || graph->weights[metric].count)
      tally_init (&tallies[count++], &adjacency, metric);

  charge_all (tallies, count, &adjacency,
              profile->modules.count ? profile->modules.items[0] : NULL);
  for (struct tally *tally = tallies; tally < tallies + count; tally++)
    {
      network_to_stacks (
          &tally->network,
          (struct sample){ .thread = thread, .metric = tally->metric },
          profile);
      tally_deinit (tally);
    }
}
