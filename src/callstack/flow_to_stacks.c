/* Vertices are taken callers first.  By then a vertex has received all its
   prefixes, each an amount with the stack that led there, and divides them
   among its outflows.  A prefix is split only where the pieces can be seen or
   where an outflow is full, so there are about total / grain + flows
   samples.  */

#include "callstack/flow_to_stacks.h"

#include "base/apportion.h"
#include "base/sort.h"

enum
{
  /* Deep stacks cost us a frame for each prefix at each level, and the viewer
     a step for each frame of each sample.  The budget, in such steps, is far
     beyond what real programs use.  */
  STEPS_PER_FRAME = 32,
  BUDGET_BASE = 1 << 25,
  BUDGET_PER_FLOW = 128,

  NO_PREFIX = 0
};

/* The most frames in a stack, by how often the budget has been spent.  */
static const uint32_t depth_limits[] = { STACK_DEPTH_LIMIT, 64, 8 };

struct prefix
{
  uint64_t amount;
  stack_uid stack;
  uint32_t depth;
  uint32_t next; /* In a vertex's list, or in the list of spare ones.  */
};

/* An outflow's amount is what it has still to carry.  */
struct vertex
{
  uint64_t remaining;
  uint64_t truncated; /* The prefixes whose stacks were cut here, as one.  */
  uint32_t first_outflow, end_outflow; /* The end moves in as flows fill.  */
  uint32_t prefixes;
  uint32_t awaited; /* Flows into it that are not full.  */
};

struct sweep
{
  struct flow_network *network;
  struct profile *profile;
  struct sample model;
  uint64_t steps, budget;
  size_t budgets_spent;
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
        vertices[flow->to].awaited++;
    }
  for (uint32_t i = 0, end = 0; i < sweep->network->vertex_count; i++)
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
  const struct flow_network *network = sweep->network;
  AUTO_VECTOR VECTOR (struct large_outflow) large = { 0 };
  for (uint32_t i = 0; i < network->flows.count; i++)
    {
      uint64_t amount = network->flows.items[i].amount;
      if (amount < network->grain)
        prepend_outflow (sweep, i);
      else
        VECTOR_PUSH (&large, (struct large_outflow){
                                 63 - (unsigned)__builtin_clzll (amount), i });
    }
  VECTOR_SORT (&large, magnitude);
  VECTOR_FOR_EACH (outflow, &large)
    prepend_outflow (sweep, outflow->index);
}

static uint32_t
depth_limit (struct sweep *sweep)
{
  if (sweep->steps > sweep->budget
      && sweep->budgets_spent + 1 < ARRAY_SIZE (depth_limits))
    {
      sweep->steps = 0;
      sweep->budgets_spent++;
    }
  return depth_limits[sweep->budgets_spent];
}

static void
deliver (struct sweep *sweep, struct vertex *to, struct prefix prefix)
{
  /* There must be room for a call site and a leaf.  */
  if (prefix.depth + 2 > depth_limit (sweep))
    {
      to->truncated += prefix.amount;
      return;
    }
  prefix.next = to->prefixes;
  if (sweep->spare_prefixes == NO_PREFIX)
    {
      to->prefixes = (uint32_t)sweep->prefixes.count;
      VECTOR_PUSH (&sweep->prefixes, prefix);
      return;
    }
  to->prefixes = sweep->spare_prefixes;
  sweep->spare_prefixes = sweep->prefixes.items[to->prefixes].next;
  sweep->prefixes.items[to->prefixes] = prefix;
}

static void
add_sample (struct sweep *sweep, struct prefix prefix, uint64_t leaf)
{
  struct sample sample = sweep->model;
  sample.value = prefix.amount;
  sample.address = leaf;
  sample.callers = prefix.stack;
  VECTOR_PUSH (&sweep->profile->samples, sample);
  sweep->steps += prefix.depth;
}

/* Send AMOUNT, which is not 0, out of PREFIX along OUTFLOW.  */
static void
send_along (struct sweep *sweep, struct flow *outflow, struct prefix prefix,
            uint64_t amount)
{
  outflow->amount -= amount;
  prefix.amount = amount;
  if (outflow->site != NO_ADDRESS)
    {
      prefix.stack = uid_table_push (&sweep->profile->stacks, prefix.stack,
                                     sweep->model.module, outflow->site);
      prefix.depth++;
      sweep->steps += STEPS_PER_FRAME;
    }
  if (outflow->to == VERTEX_SAMPLE)
    {
      add_sample (sweep, prefix, outflow->leaf);
      return;
    }
  struct vertex *to = &sweep->vertices[outflow->to];
  deliver (sweep, to, prefix);
  if (!outflow->amount && !--to->awaited)
    VECTOR_PUSH (&sweep->ready, outflow->to);
}

/* Give the large outflows their share of PREFIX, and return what is left.  */
static uint64_t
send_in_proportion (struct sweep *sweep, const struct vertex *vertex,
                    struct prefix prefix)
{
  uint64_t grain = sweep->network->grain;
  if (prefix.amount < grain)
    return prefix.amount;
  struct apportion split
      = { .amount = prefix.amount, .total_weight = vertex->remaining };
  uint64_t least = scale_u64 (vertex->remaining, grain, prefix.amount);
  for (uint32_t i = vertex->first_outflow; i < vertex->end_outflow; i++)
    {
      struct flow *outflow = outflow_at (sweep, i);
      if (outflow->amount < least)
        break;
      uint64_t share = apportion_next (&split, outflow->amount);
      if (share)
        send_along (sweep, outflow, prefix, share);
    }
  return prefix.amount - split.handed_out;
}

static void
divide (struct sweep *sweep, struct vertex *vertex, struct prefix prefix)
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
  vertex->remaining -= prefix.amount;
}

static void
divide_all (struct sweep *sweep, struct vertex *vertex)
{
  while (vertex->prefixes != NO_PREFIX)
    {
      uint32_t index = vertex->prefixes;
      struct prefix prefix = sweep->prefixes.items[index];
      vertex->prefixes = prefix.next;
      sweep->prefixes.items[index].next = sweep->spare_prefixes;
      sweep->spare_prefixes = index;
      divide (sweep, vertex, prefix);
    }
  divide (sweep, vertex,
          (struct prefix){ vertex->truncated, STACK_TRUNCATED, 1, NO_PREFIX });
}

void
flow_to_stacks (struct flow_network *network, struct sample model,
                struct profile *profile)
{
  struct sweep sweep = {
    .network = network,
    .profile = profile,
    .model = model,
    .budget = BUDGET_BASE + BUDGET_PER_FLOW * network->flows.count,
    .vertices = XCNEWVEC (struct vertex, network->vertex_count),
    .outflows = XNEWVEC (uint32_t, network->flows.count),
  };
  count_outflows (&sweep);
  list_outflows (&sweep);
  VECTOR_PUSH (&sweep.prefixes, (struct prefix){ .next = NO_PREFIX });

  struct vertex *root = &sweep.vertices[network->root];
  divide (&sweep, root, (struct prefix){ root->remaining, STACK_EMPTY, 0, 0 });
  while (sweep.ready.count)
    divide_all (&sweep,
                &sweep.vertices[sweep.ready.items[--sweep.ready.count]]);

  free (sweep.vertices);
  free (sweep.outflows);
  free (sweep.prefixes.items);
  free (sweep.ready.items);
}
