/* Each metric rises from where it was measured to the roots, callees first,
   and leaves behind a network of flows from which the stacks are made.  A
   node's junction has the node's number.  */

#include "callstack/synth.h"

#include "base/apportion.h"
#include "callstack/cycles.h"
#include "callstack/network.h"

enum
{
  /* A metric's total, in grains.  */
  GRAINS = 2048,
  GRAINS_OF_CALLS = 256
};

struct synthesis
{
  const struct graph *graph;
  struct callers callers;
  struct cycles cycles;

  /* For the metric in hand.  */
  uint32_t metric;
  struct network network;
  uint64_t *load; /* What leaves each node, and the root.  */
};

/* FLOW is from a node or from NODE_OUTSIDE.  */
static void
add_flow (struct synthesis *synth, struct flow flow)
{
  if (!flow.amount)
    return;
  if (flow.from == NODE_OUTSIDE)
    {
      flow.from = synth->network.root;
      flow.site = NO_ADDRESS;
    }
  synth->load[flow.from] += flow.amount;
  VECTOR_PUSH (&synth->network.flows, flow);
}

/* Calls belong to the caller until the last step, so that each is under the
   very site that made it.  */
static void
add_measurements (struct synthesis *synth)
{
  const struct graph *graph = synth->graph;
  if (synth->metric == METRIC_CALLS)
    VECTOR_FOR_EACH (edge, &graph->edges)
      add_flow (synth, (struct flow){ edge->calls, edge->site,
                                      graph->nodes.items[edge->callee].start,
                                      edge->caller, JUNCTION_SAMPLE });
  else
    VECTOR_FOR_EACH (weight, &graph->weights[synth->metric])
      add_flow (synth,
                (struct flow){ weight->value, NO_ADDRESS, weight->address,
                               weight->node, JUNCTION_SAMPLE });
}

/* CALLER is NULL for a root.  */
static void
charge (struct synthesis *synth, const struct caller *caller, uint32_t node,
        uint64_t amount)
{
  add_flow (synth,
            (struct flow){
                .amount = amount,
                .site = caller ? synth->graph->edges.items[caller->edge].site
                               : NO_ADDRESS,
                .from = caller ? caller->node : NODE_OUTSIDE,
                .to = node });
}

/* A caller can take NODE's load unless it is in the same cycle, and not
   before NODE in the order.  */
static void
share_among_callers (struct synthesis *synth, const uint32_t *place,
                     uint32_t node)
{
  struct apportion split = { .amount = synth->load[node] };
  const struct caller *main_caller = NULL;
  FOR_EACH_CALLER (caller, &synth->callers, node)
    if (caller->node == NODE_OUTSIDE || place[caller->node] < place[node])
      {
        split.total_weight += caller->share;
        if (!main_caller || caller->share > main_caller->share)
          main_caller = caller;
      }
  if (!main_caller
      || (synth->metric == METRIC_CALLS
          && split.amount < synth->network.grain))
    {
      charge (synth, main_caller, node, split.amount);
      return;
    }
  FOR_EACH_CALLER (caller, &synth->callers, node)
    if (caller->node == NODE_OUTSIDE || place[caller->node] < place[node])
      charge (synth, caller, node, apportion_next (&split, caller->share));
}

static void
synthesize (struct synthesis *synth, const uint32_t *place,
            struct sample model, struct profile *profile)
{
  uint32_t count = synth->callers.node_count;
  AUTO_FREE uint64_t *load = XCNEWVEC (uint64_t, count + 1);
  synth->load = load;
  synth->metric = model.metric;
  synth->network.flows.count = 0;
  synth->network.root = count;
  synth->network.junction_count = count + 1;
  add_measurements (synth);

  uint64_t total = 0;
  for (uint32_t node = 0; node <= count; node++)
    total += load[node];
  synth->network.grain
      = 1 + total / (model.metric == METRIC_CALLS ? GRAINS_OF_CALLS : GRAINS);
  for (uint32_t i = count; i-- > 0;)
    if (load[synth->cycles.order[i]])
      share_among_callers (synth, place, synth->cycles.order[i]);
  network_to_stacks (&synth->network, model, profile);
}

/* Put the members of each cycle in breadth-first order from its entries.  */
static void
order_cycles (struct synthesis *synth, uint32_t *place)
{
  const struct graph *graph = synth->graph;
  struct cycles *cycles = &synth->cycles;
  uint32_t count = synth->callers.node_count;
  AUTO_FREE uint32_t *first_edge = XCNEWVEC (uint32_t, count + 1);
  AUTO_FREE uint32_t *queue = XNEWVEC (uint32_t, count);
  for (uint32_t node = 0, i = 0; node <= count; node++)
    {
      while (i < graph->edges.count && graph->edges.items[i].caller < node)
        i++;
      first_edge[node] = i;
    }
  memset (place, 0xff, count * sizeof *place);
  for (uint32_t end = 0; end < count;)
    {
      struct component component = cycles->component_of[cycles->order[end]];
      for (uint32_t i = component.start; i < component.end; i++)
        FOR_EACH_CALLER (caller, &synth->callers, cycles->order[i])
          if (!component_has (cycles, component, caller->node))
            {
              place[queue[end] = cycles->order[i]] = end;
              end++;
              break;
            }
      if (end == component.start)
        {
          place[queue[end] = cycles->order[end]] = end;
          end++;
        }
      for (uint32_t i = component.start; i < end; i++)
        for (uint32_t e = first_edge[queue[i]]; e < first_edge[queue[i] + 1];
             e++)
          {
            const struct edge *edge = &graph->edges.items[e];
            if (edge->share && place[edge->callee] == UINT32_MAX
                && component_has (cycles, component, edge->callee))
              {
                place[queue[end] = edge->callee] = end;
                end++;
              }
          }
    }
  memcpy (cycles->order, queue, count * sizeof *queue);
}

void
synth_stacks (const struct graph *graph, uint32_t thread,
              struct profile *profile)
{
  struct synthesis synth = { .graph = graph };
  callers_init (&synth.callers, graph);
  cycles_init (&synth.cycles, &synth.callers);
  AUTO_FREE uint32_t *place = XNEWVEC (uint32_t, graph->nodes.count);
  order_cycles (&synth, place);
  for (uint32_t metric = 0; metric < METRIC_LIMIT; metric++)
    if (metric == METRIC_CALLS || graph->weights[metric].count)
      synthesize (&synth, place,
                  (struct sample){ .thread = thread, .metric = metric },
                  profile);
  free (synth.network.flows.items);
  cycles_deinit (&synth.cycles);
  callers_deinit (&synth.callers);
}
