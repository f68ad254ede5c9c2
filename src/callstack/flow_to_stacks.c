/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Vertices are taken callers first.  By then a vertex has received all its
   prefixes, each an amount with the stack that led there, and divides them
   among its outflows.  A prefix is split only where the pieces can be seen or
   where an outflow is full, so there are about total / grain + flows
   samples.  */

#include "base/apportion.h"
#include "callstack/synth.h"

enum
{
  NO_PREFIX = 0
};

struct prefix
{
  uint64_t amount;
  stack_uid stack;
  uint16_t depth;
  bool is_inferred;
  uint32_t next; /* In a vertex's list, or in the list of spare ones.  */
};

/* An outflow's amount is what it has still to carry.  */
struct vertex
{
  uint64_t remaining;
  uint64_t truncated[2]; /* The prefixes that were cut here, by IS_INFERRED. */
  uint32_t first_outflow, end_outflow; /* The end moves in as flows fill.  */
  uint32_t whole, partial;  /* Lists of prefixes: whole units, and less.  */
  uint32_t pending_inflows; /* Flows into it that are not full.  */
};

struct sweep
{
  struct metric_flow *network;
  struct stack_list *list;

  struct vertex *vertices;
  uint32_t *outflows; /* Indexes of flows, by vertex.  */
  VECTOR (struct prefix) prefixes;
  uint32_t spare_prefixes;
  VECTOR (uint32_t) ready;
};

static struct flow *
outflow_at (const struct sweep *sweep, uint32_t index)
{
  return &sweep->network->flows.items[sweep->outflows[index]];
}

static void
count_outflows (struct sweep *sweep)
{
  struct vertex *vertices = sweep->vertices;
  VECTOR_FOR_EACH (flow, &sweep->network->flows)
    {
      vertices[flow->from].remaining += flow->amount;
      vertices[flow->from].first_outflow++;
      if (flow->to != VERTEX_SAMPLE)
        vertices[flow->to].pending_inflows++;
    }
  for (uint32_t i = 0, end = 0; i < sweep->network->loads.count; i++)
    {
      end += vertices[i].first_outflow;
      vertices[i].first_outflow = vertices[i].end_outflow = end;
    }
}

static void
prepend_outflow (struct sweep *sweep, uint32_t index)
{
  uint32_t from = sweep->network->flows.items[index].from;
  sweep->outflows[--sweep->vertices[from].first_outflow] = index;
}

/* An outflow that can be seen, with the logarithm of its amount.  */
struct large_outflow
{
  uint64_t magnitude;
  uint32_t index;
};

/* Put each vertex's outflows roughly in descending order.  */
static void
list_outflows (struct sweep *sweep)
{
  const struct metric_flow *network = sweep->network;
  AUTO_VECTOR VECTOR (struct large_outflow) large = { 0 };
  for (uint32_t i = 0; i < network->flows.count; i++)
    if (network->flows.items[i].amount < network->unit)
      prepend_outflow (sweep, i);
  for (uint32_t i = 0; i < network->flows.count; i++)
    {
      uint64_t amount = network->flows.items[i].amount;
      if (amount >= network->grain)
        VECTOR_PUSH (&large, (struct large_outflow){
                                 63 - (unsigned)__builtin_clzll (amount), i });
      else if (amount >= network->unit)
        prepend_outflow (sweep, i);
    }
  VECTOR_SORT (&large, magnitude);
  VECTOR_FOR_EACH (outflow, &large)
    prepend_outflow (sweep, outflow->index);
}

static void
deliver (struct sweep *sweep, struct vertex *to, struct prefix prefix)
{
  /* There must be room for a call site and a leaf.  */
  if (prefix.depth + 2 > STACK_DEPTH_LIMIT)
    {
      to->truncated[prefix.is_inferred] += prefix.amount;
      return;
    }
  uint32_t *list
      = prefix.amount < sweep->network->unit ? &to->partial : &to->whole;
  prefix.next = *list;
  if (sweep->spare_prefixes == NO_PREFIX)
    {
      *list = (uint32_t)sweep->prefixes.count;
      VECTOR_PUSH (&sweep->prefixes, prefix);
      return;
    }
  *list = sweep->spare_prefixes;
  sweep->spare_prefixes = sweep->prefixes.items[*list].next;
  sweep->prefixes.items[*list] = prefix;
}

/* Send AMOUNT, which is not 0, out of FROM along OUTFLOW.  */
static void
send_along (struct sweep *sweep, struct flow *outflow,
            const struct prefix *from, uint64_t amount)
{
  outflow->amount -= amount;
  bool is_inferred = from->is_inferred || outflow->is_inferred;
  bool is_call = outflow->site != NO_ADDRESS;
  stack_uid stack = from->stack;
  if (is_call)
    {
      stack = (stack_uid)sweep->list->frames.count + STACK_FIRST;
      VECTOR_PUSH (&sweep->list->frames,
                   (struct frame){ outflow->site, 0, from->stack });
    }
  if (outflow->to == VERTEX_SAMPLE)
    {
      VECTOR_PUSH (&sweep->list->samples,
                   (struct listed_sample){ amount, outflow->leaf, stack,
                                           sweep->network->metric });
      if (is_inferred && sweep->network->metric == METRIC_TIME)
        sweep->list->inferred_time += amount;
      return;
    }
  struct vertex *to = &sweep->vertices[outflow->to];
  deliver (sweep, to,
           (struct prefix){ .amount = amount,
                            .stack = stack,
                            .depth = (uint16_t)(from->depth + is_call),
                            .is_inferred = is_inferred });
  if (!outflow->amount && !--to->pending_inflows)
    VECTOR_PUSH (&sweep->ready, outflow->to);
}

/* Give the large outflows their share of PREFIX, and return what is left.  */
static uint64_t
send_in_proportion (struct sweep *sweep, const struct vertex *vertex,
                    const struct prefix *prefix)
{
  uint64_t grain = sweep->network->grain, unit = sweep->network->unit,
           sent = 0;
  if (prefix->amount < grain)
    return prefix->amount;
  struct apportion split
      = { .amount = prefix->amount, .total_weight = vertex->remaining };
  uint64_t least = scale_u64 (vertex->remaining, grain, prefix->amount);
  for (uint32_t i = vertex->first_outflow; i < vertex->end_outflow; i++)
    {
      struct flow *outflow = outflow_at (sweep, i);
      if (outflow->amount < least)
        break;
      apportion_next (&split, outflow->amount);
      uint64_t share = min_u64 (round_down (split.handed_out - sent, unit),
                                outflow->amount);
      if (share)
        send_along (sweep, outflow, prefix, share);
      sent += share;
    }
  return prefix->amount - sent;
}

static void
divide (struct sweep *sweep, struct vertex *vertex,
        const struct prefix *prefix)
{
  uint64_t left = send_in_proportion (sweep, vertex, prefix);
  while (left)
    {
      struct flow *outflow = outflow_at (sweep, vertex->end_outflow - 1);
      uint64_t amount = min_u64 (left, outflow->amount);
      if (amount)
        send_along (sweep, outflow, prefix, amount);
      left -= amount;
      vertex->end_outflow -= !outflow->amount;
    }
  vertex->remaining -= prefix->amount;
}

static void
divide_list (struct sweep *sweep, struct vertex *vertex, uint32_t index)
{
  while (index != NO_PREFIX)
    {
      struct prefix prefix = sweep->prefixes.items[index];
      sweep->prefixes.items[index].next = sweep->spare_prefixes;
      sweep->spare_prefixes = index;
      divide (sweep, vertex, &prefix);
      index = prefix.next;
    }
}

/* The smallest outflows are filled first, so starting with the partial units
   leaves whole units for the whole outflows.  */
static void
divide_all (struct sweep *sweep, struct vertex *vertex)
{
  divide_list (sweep, vertex, vertex->partial);
  for (size_t i = 0; i < ARRAY_SIZE (vertex->truncated); i++)
    divide (sweep, vertex,
            &(struct prefix){ .amount = vertex->truncated[i],
                              .stack = STACK_TRUNCATED,
                              .depth = 1,
                              .is_inferred = i });
  divide_list (sweep, vertex, vertex->whole);
}

void
flow_to_stacks (struct metric_flow *network, struct stack_list *list)
{
  struct sweep sweep = {
    .network = network,
    .list = list,

    .vertices = XCNEWVEC (struct vertex, network->loads.count),
    .outflows = XNEWVEC (uint32_t, network->flows.count),
  };
  count_outflows (&sweep);
  list_outflows (&sweep);
  VECTOR_PUSH (&sweep.prefixes, (struct prefix){ .next = NO_PREFIX });

  struct vertex *root = &sweep.vertices[network->root];
  divide (&sweep, root, &(struct prefix){ .amount = root->remaining });
  while (sweep.ready.count)
    divide_all (&sweep,
                &sweep.vertices[sweep.ready.items[--sweep.ready.count]]);

  free (sweep.vertices);
  free (sweep.outflows);
  free (sweep.prefixes.items);
  free (sweep.ready.items);
}
