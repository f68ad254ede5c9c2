/* Junctions are taken callers first.  By then a junction has received all
   its parcels, each an amount with one stack, and deals them out to its
   flows.  A parcel is cut only where the pieces can be seen or where a flow
   is paid off, so there are about total / grain + flows samples.  */

#include "callstack/network.h"

#include "base/apportion.h"
#include "base/sort.h"

enum
{
  /* Deep stacks cost us a frame for each parcel at each level, and the viewer
     a step for each frame of each sample.  The budget, in such steps, is far
     beyond what real programs use.  */
  STEPS_PER_FRAME = 32,
  BUDGET_BASE = 1 << 25,
  BUDGET_PER_FLOW = 128,

  NO_PARCEL = 0
};

/* The most frames in a stack, by how often the budget has been spent.  */
static const uint32_t depth_limits[] = { STACK_DEPTH_LIMIT, 64, 8 };

struct parcel
{
  uint64_t amount;
  stack_uid stack;
  uint32_t depth;
  uint32_t next; /* In a junction's list, or in the list of spare ones.  */
};

/* A junction's debts are its flows; their amounts are what is still owed.  */
struct junction
{
  uint64_t owed;
  uint64_t truncated; /* The parcels whose stacks were cut here, as one.  */
  uint32_t first_debt, end_debt; /* The end moves in as debts are paid.  */
  uint32_t parcels;
  uint32_t awaited; /* Flows into it that are not paid off.  */
};

struct dealer
{
  struct network *network;
  struct profile *profile;
  struct sample model;
  uint64_t steps, budget;
  size_t budgets_spent;
  struct junction *junctions;
  uint32_t *debts; /* Indexes of flows, by junction.  */
  VECTOR (struct parcel) parcels;
  uint32_t spare_parcels;
  VECTOR (uint32_t) ready;
};

static struct flow *
debt_at (const struct dealer *dealer, uint32_t index)
{
  return &dealer->network->flows.items[dealer->debts[index]];
}

static void
count_debts (struct dealer *dealer)
{
  struct junction *junctions = dealer->junctions;
  VECTOR_FOR_EACH (flow, &dealer->network->flows)
    {
      junctions[flow->from].owed += flow->amount;
      junctions[flow->from].first_debt++;
      if (flow->to != JUNCTION_SAMPLE)
        junctions[flow->to].awaited++;
    }
  for (uint32_t i = 0, end = 0; i < dealer->network->junction_count; i++)
    {
      end += junctions[i].first_debt;
      junctions[i].first_debt = junctions[i].end_debt = end;
    }
}

static void
prepend_debt (struct dealer *dealer, uint32_t index)
{
  uint32_t from = dealer->network->flows.items[index].from;
  dealer->debts[--dealer->junctions[from].first_debt] = index;
}

/* A debt that can be seen, with the logarithm of its amount.  */
struct large_debt
{
  uint64_t magnitude;
  uint32_t index;
};

/* Put each junction's debts roughly in descending order.  */
static void
list_debts (struct dealer *dealer)
{
  const struct network *network = dealer->network;
  AUTO_VECTOR VECTOR (struct large_debt) large = { 0 };
  for (uint32_t i = 0; i < network->flows.count; i++)
    {
      uint64_t amount = network->flows.items[i].amount;
      if (amount < network->grain)
        prepend_debt (dealer, i);
      else
        VECTOR_PUSH (&large, (struct large_debt){
                                 63 - (unsigned)__builtin_clzll (amount), i });
    }
  VECTOR_SORT (&large, magnitude);
  VECTOR_FOR_EACH (debt, &large)
    prepend_debt (dealer, debt->index);
}

static uint32_t
depth_limit (struct dealer *dealer)
{
  if (dealer->steps > dealer->budget
      && dealer->budgets_spent + 1 < ARRAY_SIZE (depth_limits))
    {
      dealer->steps = 0;
      dealer->budgets_spent++;
    }
  return depth_limits[dealer->budgets_spent];
}

static void
deliver (struct dealer *dealer, struct junction *to, struct parcel parcel)
{
  /* There must be room for a call site and a leaf.  */
  if (parcel.depth + 2 > depth_limit (dealer))
    {
      to->truncated += parcel.amount;
      return;
    }
  parcel.next = to->parcels;
  if (dealer->spare_parcels == NO_PARCEL)
    {
      to->parcels = (uint32_t)dealer->parcels.count;
      VECTOR_PUSH (&dealer->parcels, parcel);
      return;
    }
  to->parcels = dealer->spare_parcels;
  dealer->spare_parcels = dealer->parcels.items[to->parcels].next;
  dealer->parcels.items[to->parcels] = parcel;
}

static void
add_sample (struct dealer *dealer, struct parcel parcel, uint64_t leaf)
{
  struct sample sample = dealer->model;
  sample.value = parcel.amount;
  sample.address = leaf;
  sample.callers = parcel.stack;
  VECTOR_PUSH (&dealer->profile->samples, sample);
  dealer->steps += parcel.depth;
}

/* Send AMOUNT, which is not 0, out of PARCEL along DEBT.  */
static void
pay (struct dealer *dealer, struct flow *debt, struct parcel parcel,
     uint64_t amount)
{
  debt->amount -= amount;
  parcel.amount = amount;
  if (debt->site != NO_ADDRESS)
    {
      parcel.stack = uid_table_push (&dealer->profile->stacks, parcel.stack,
                                     dealer->model.module, debt->site);
      parcel.depth++;
      dealer->steps += STEPS_PER_FRAME;
    }
  if (debt->to == JUNCTION_SAMPLE)
    {
      add_sample (dealer, parcel, debt->leaf);
      return;
    }
  struct junction *to = &dealer->junctions[debt->to];
  deliver (dealer, to, parcel);
  if (!debt->amount && !--to->awaited)
    VECTOR_PUSH (&dealer->ready, debt->to);
}

/* Give the large debts their share of PARCEL, and return what is left.  */
static uint64_t
pay_in_proportion (struct dealer *dealer, const struct junction *junction,
                   struct parcel parcel)
{
  uint64_t grain = dealer->network->grain;
  if (parcel.amount < grain)
    return parcel.amount;
  struct apportion split
      = { .amount = parcel.amount, .total_weight = junction->owed };
  uint64_t least = scale_u64 (junction->owed, grain, parcel.amount);
  for (uint32_t i = junction->first_debt; i < junction->end_debt; i++)
    {
      struct flow *debt = debt_at (dealer, i);
      if (debt->amount < least)
        break;
      uint64_t share = apportion_next (&split, debt->amount);
      if (share)
        pay (dealer, debt, parcel, share);
    }
  return parcel.amount - split.handed_out;
}

static void
deal (struct dealer *dealer, struct junction *junction, struct parcel parcel)
{
  uint64_t left = pay_in_proportion (dealer, junction, parcel);
  while (left)
    {
      struct flow *debt = debt_at (dealer, junction->end_debt - 1);
      uint64_t amount = min_u64 (left, debt->amount);
      if (amount)
        pay (dealer, debt, parcel, amount);
      left -= amount;
      junction->end_debt -= !debt->amount;
    }
  junction->owed -= parcel.amount;
}

static void
deal_all (struct dealer *dealer, struct junction *junction)
{
  /* Debts are scattered; asking for all at once overlaps the waits.  */
  for (uint32_t i = junction->first_debt; i < junction->end_debt; i++)
    if (debt_at (dealer, i)->to != JUNCTION_SAMPLE)
      __builtin_prefetch (&dealer->junctions[debt_at (dealer, i)->to]);
  while (junction->parcels != NO_PARCEL)
    {
      uint32_t index = junction->parcels;
      struct parcel parcel = dealer->parcels.items[index];
      junction->parcels = parcel.next;
      dealer->parcels.items[index].next = dealer->spare_parcels;
      dealer->spare_parcels = index;
      deal (dealer, junction, parcel);
    }
  deal (dealer, junction,
        (struct parcel){ junction->truncated, STACK_TRUNCATED, 1, NO_PARCEL });
}

void
network_to_stacks (struct network *network, struct sample model,
                   struct profile *profile)
{
  struct dealer dealer = {
    .network = network,
    .profile = profile,
    .model = model,
    .budget = BUDGET_BASE + BUDGET_PER_FLOW * network->flows.count,
    .junctions = XCNEWVEC (struct junction, network->junction_count),
    .debts = XNEWVEC (uint32_t, network->flows.count),
  };
  count_debts (&dealer);
  list_debts (&dealer);
  VECTOR_PUSH (&dealer.parcels, (struct parcel){ .next = NO_PARCEL });

  struct junction *root = &dealer.junctions[network->root];
  deal (&dealer, root, (struct parcel){ root->owed, STACK_EMPTY, 0, 0 });
  while (dealer.ready.count)
    deal_all (&dealer,
              &dealer.junctions[dealer.ready.items[--dealer.ready.count]]);

  free (dealer.junctions);
  free (dealer.debts);
  free (dealer.parcels.items);
  free (dealer.ready.items);
}
