/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "callstack/metric_flow.h"

#include <math.h>

#include "base/apportion.h"
#include "callstack/tuning.h"

uint32_t
metric_flow_add_vertices (struct metric_flow *flow, size_t count)
{
  uint32_t first = (uint32_t)flow->loads.count;
  VECTOR_RESERVE (&flow->loads, count);
  memset (flow->loads.items + first, 0, count * sizeof *flow->loads.items);
  flow->loads.count += count;

  return first;
}

/* STEP is from a vertex or from NODE_OUTSIDE, and has DEPTH frames below it on
   average.  Its whole units and the rest become separate flows.  */
static inline void
add_flow (struct metric_flow *flow, struct flow step, double depth)
{
  if (step.from == NODE_OUTSIDE)
    {
      step.from = flow->root;
      step.site = NO_ADDRESS;
    }
  struct vertex_load *load = &flow->loads.items[step.from];
  load->amount += step.amount;
  load->frames += (double)step.amount * (depth + (step.site != NO_ADDRESS));

  uint64_t rest = step.amount % flow->unit;
  if ((step.amount -= rest))
    VECTOR_PUSH (&flow->flows, step);
  if ((step.amount = rest))
    VECTOR_PUSH (&flow->flows, step);
}

static double
mean_depth (const struct vertex_load *load)
{
  return fmin (load->frames / (double)load->amount, STACK_DEPTH_LIMIT);
}

void
metric_flow_raise (struct metric_flow *flow, uint32_t below, uint32_t above,
                   const struct edge *edge, uint64_t amount)
{
  if (!amount)
    return;
  struct vertex_load *load = &flow->loads.items[below];
  double depth = mean_depth (load);
  /* Each further way in starts a stack that runs on to a sample.  */
  flow->extra_frames += load->has_inflow ? depth : 0;
  load->has_inflow = true;
  add_flow (flow,
            (struct flow){ .amount = amount,
                           .site = edge ? edge->site : NO_ADDRESS,
                           .from = above,
                           .to = below,
                           .is_inferred = edge && !edge->calls },
            depth);
}

static inline void
add_measurement (struct metric_flow *flow, struct flow step)
{
  step.to = VERTEX_SAMPLE;
  flow->total += step.amount;
  add_flow (flow, step, 1);
}

/* Calls belong to the caller until the last step, so that each is under the
   very site that made it.  */
static void
add_measurements (struct metric_flow *flow, const struct graph *graph)
{
  if (flow->metric == METRIC_CALLS)
    VECTOR_FOR_EACH (edge, &graph->edges)
      add_measurement (
          flow, (struct flow){ .amount = edge->calls,
                               .site = edge->site,
                               .leaf = graph->nodes.items[edge->callee].start,
                               .from = edge->caller });
  else
    VECTOR_FOR_EACH (weight, &graph->weights[flow->metric])
      add_measurement (flow, (struct flow){ .amount = weight->value,
                                            .site = NO_ADDRESS,
                                            .leaf = weight->address,
                                            .from = weight->node });
}

void
metric_flow_init (struct metric_flow *flow, const struct adjacency *adjacency,
                  uint32_t metric, uint64_t unit)
{
  const struct graph *graph = adjacency->graph;
  *flow = (struct metric_flow){ .adjacency = adjacency,
                                .metric = metric,
                                .unit = unit };
  metric_flow_add_vertices (flow, graph->nodes.count);
  flow->root = metric_flow_add_vertices (flow, 1);
  VECTOR_RESERVE (&flow->flows, graph->edges.count + 2 * graph->nodes.count);
  add_measurements (flow, graph);
  flow->grain = round_up (
      1 + flow->total / (metric == METRIC_CALLS ? GRAINS_OF_CALLS : GRAINS),
      unit);
}

void
metric_flow_deinit (struct metric_flow *flow)
{
  free (flow->flows.items);
  free (flow->loads.items);
}

static void
raise_to_caller (struct metric_flow *flow, uint32_t node,
                 const struct caller *caller, uint64_t amount)
{
  metric_flow_raise (flow, node, caller->node,
                     adjacency_edge_of (flow->adjacency, caller), amount);
}

static const struct caller *
busiest_caller (const struct adjacency *adjacency, uint32_t node)
{
  const struct caller *best = adjacency_callers (adjacency, node);
  FOR_EACH_CALLER (caller, adjacency, node)
    if (caller->share > best->share)
      best = caller;
  return best;
}

/* Return the least share with which a caller of NODE gets any of its load.
   Those that only the code shows may never have run, so they are left out
   where they would get too little to see.  */
static uint64_t
minimum_share (const struct metric_flow *flow, uint32_t node)
{
  const struct adjacency *adjacency = flow->adjacency;
  if (adjacency_edge_of (adjacency, adjacency_callers (adjacency, node))
          ->calls)
    return 0;
  uint64_t load = flow->loads.items[node].amount;
  return min_u64 (busiest_caller (adjacency, node)->share,
                  scale_u64 (adjacency->nodes[node].shares,
                             min_u64 (flow->grain / 2, load), load));
}

static void
share_exactly (struct metric_flow *flow, uint32_t node)
{
  uint64_t least = minimum_share (flow, node);
  struct apportion split = { .amount = flow->loads.items[node].amount };
  FOR_EACH_CALLER (caller, flow->adjacency, node)
    split.total_weight += caller->share >= least ? caller->share : 0;
  FOR_EACH_CALLER (caller, flow->adjacency, node)
    if (caller->share >= least && split.total_weight)
      raise_to_caller (flow, node, caller,
                       apportion_next (&split, caller->share));
}

/* A caller's whole units, and how much it needs one more.  */
struct portion
{
  const struct caller *caller;
  uint64_t amount;
  double *shortfall;
};

static int
by_shortfall (const void *one, const void *other)
{
  const struct portion *a = one, *b = other;
  if (*a->shortfall > *b->shortfall || *a->shortfall < *b->shortfall)
    return *a->shortfall > *b->shortfall ? -1 : 1;
  return a->caller < b->caller ? -1 : 1;
}

/* What is left after rounding down goes to the callers that have lost most by
   rounding, here and elsewhere, so that their errors do not add up.  */
static void
share_in_units (struct metric_flow *flow, uint32_t node)
{
  AUTO_VECTOR VECTOR (struct portion) portions = { 0 };
  VECTOR_RESERVE (&portions, 1);
  uint64_t load = flow->loads.items[node].amount, left = load;
  uint64_t unit = flow->unit;
  uint64_t shares = flow->adjacency->nodes[node].shares;
  FOR_EACH_CALLER (caller, flow->adjacency, node)
    {
      uint32_t above
          = caller->node == NODE_OUTSIDE ? flow->root : caller->node;
      struct portion portion
          = { caller,
              round_down (scale_u64 (load, caller->share, shares), unit),
              &flow->loads.items[above].shortfall };
      *portion.shortfall
          += (double)load * (double)caller->share / (double)shares
             - (double)portion.amount;
      left -= portion.amount;
      VECTOR_PUSH (&portions, portion);
    }
  qsort (portions.items, portions.count, sizeof *portions.items, by_shortfall);
  VECTOR_FOR_EACH (portion, &portions)
    {
      uint64_t extra = min_u64 (left, unit);
      left -= extra;
      *portion->shortfall -= (double)extra;
      raise_to_caller (flow, node, portion->caller, portion->amount + extra);
    }
}

void
metric_flow_share (struct metric_flow *flow, uint32_t node)
{
  uint64_t load = flow->loads.items[node].amount;
  if (!load)
    return;
  if (!flow->adjacency->nodes[node].shares)
    metric_flow_raise (flow, node, NODE_OUTSIDE, NULL, load);
  /* Every edge has calls, so sharing those too few to see would multiply the
     stacks.  */
  else if (flow->metric == METRIC_CALLS && load < flow->grain)
    raise_to_caller (flow, node, busiest_caller (flow->adjacency, node), load);
  else if (flow->unit == 1)
    share_exactly (flow, node);
  else
    share_in_units (flow, node);
}

uint64_t
metric_flow_affordable_unit (const struct metric_flow *flow)
{
  if (flow->extra_frames <= FRAME_BUDGET)
    return 1;
  if (flow->metric == METRIC_CALLS)
    return flow->grain;
  /* Each unit can have a stack of its own, and be split once more.  */
  double depth = mean_depth (&flow->loads.items[flow->root]);
  double unit = (double)flow->total * 2 * depth / FRAME_BUDGET;
  return min_u64 (1 + (uint64_t)unit, flow->grain);
}
