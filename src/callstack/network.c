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
     beyond what real programs use; once it is spent, stacks are cut short.  */
  STEPS_PER_PARCEL = 32,
  BUDGET_BASE = 1 << 25,
  BUDGET_PER_FLOW = 256,
  SHORT_DEPTH_LIMIT = 64,

  SIZE_CLASS_BITS = 6,
  NO_PARCEL = 0
};

struct parcel
{
  uint64_t amount;
  stack_uid stack;
  uint32_t depth;
  uint32_t next; /* In a junction's list, or in the list of spare ones.  */
};

/* A flow, and what it has yet to receive.  */
struct debt
{
  uint64_t order; /* By junction, then roughly from large to small.  */
  uint64_t owed;
  const struct flow *flow;
};

struct junction
{
  uint64_t owed;
  uint32_t first_debt, end_debt; /* The end moves in as debts are paid.  */
  uint32_t parcels;
  uint32_t awaited; /* Flows into it that are not paid off.  */
};

struct dealer
{
  struct profile *profile;
  struct sample model;
  uint64_t grain;
  uint64_t steps, budget;
  struct junction *junctions;
  VECTOR (struct debt) debts;
  VECTOR (struct parcel) parcels;
  uint32_t spare_parcels;
  VECTOR (uint32_t) ready;
};

static void
list_debts (struct dealer *dealer, const struct network *network)
{
  VECTOR_RESERVE (&dealer->debts, network->flows.count);
  VECTOR_FOR_EACH (flow, &network->flows)
    {
      uint64_t order = (uint64_t)flow->from << SIZE_CLASS_BITS
                       | (unsigned)__builtin_clzll (flow->amount);
      VECTOR_PUSH (&dealer->debts, (struct debt){ order, flow->amount, flow });
      if (flow->to != JUNCTION_SAMPLE)
        dealer->junctions[flow->to].awaited++;
    }
  VECTOR_SORT (&dealer->debts, order);
  for (uint32_t i = 0; i < dealer->debts.count; i++)
    {
      const struct debt *debt = &dealer->debts.items[i];
      struct junction *from
          = &dealer->junctions[debt->order >> SIZE_CLASS_BITS];
      if (!from->owed)
        from->first_debt = i;
      from->end_debt = i + 1;
      from->owed += debt->owed;
    }
}

static void
deliver (struct dealer *dealer, struct junction *to, struct parcel parcel)
{
  /* Stacks that were cut at one place go on as one.  */
  struct parcel *latest = &dealer->parcels.items[to->parcels];
  if (to->parcels != NO_PARCEL && latest->stack == parcel.stack)
    {
      latest->amount += parcel.amount;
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
add_frame (struct dealer *dealer, struct parcel *parcel, uint64_t site)
{
  uint32_t limit
      = dealer->steps < dealer->budget ? STACK_DEPTH_LIMIT : SHORT_DEPTH_LIMIT;
  /* The leaf needs a frame too.  */
  if (parcel->depth + 2 > limit)
    {
      parcel->stack = STACK_TRUNCATED;
      parcel->depth = 1;
    }
  parcel->stack = uid_table_push (&dealer->profile->stacks, parcel->stack,
                                  dealer->model.module, site);
  parcel->depth++;
  dealer->steps += STEPS_PER_PARCEL;
}

/* Send AMOUNT, which is not 0, out of PARCEL along DEBT's flow.  */
static void
pay (struct dealer *dealer, struct debt *debt, struct parcel parcel,
     uint64_t amount)
{
  const struct flow *flow = debt->flow;
  debt->owed -= amount;
  parcel.amount = amount;
  if (flow->site != NO_ADDRESS)
    add_frame (dealer, &parcel, flow->site);
  if (flow->to == JUNCTION_SAMPLE)
    {
      struct sample sample = dealer->model;
      sample.value = amount;
      sample.address = flow->leaf;
      sample.callers = parcel.stack;
      VECTOR_PUSH (&dealer->profile->samples, sample);
      dealer->steps += parcel.depth;
      return;
    }
  struct junction *to = &dealer->junctions[flow->to];
  deliver (dealer, to, parcel);
  if (!debt->owed && !--to->awaited)
    VECTOR_PUSH (&dealer->ready, flow->to);
}

/* Give the large debts their share of PARCEL, and return what is left.  */
static uint64_t
pay_in_proportion (struct dealer *dealer, const struct junction *junction,
                   struct parcel parcel)
{
  if (parcel.amount < dealer->grain)
    return parcel.amount;
  struct apportion split
      = { .amount = parcel.amount, .total_weight = junction->owed };
  uint64_t least = scale_u64 (junction->owed, dealer->grain, parcel.amount);
  for (uint32_t i = junction->first_debt; i < junction->end_debt; i++)
    {
      struct debt *debt = &dealer->debts.items[i];
      if (debt->owed < least)
        break;
      uint64_t share = apportion_next (&split, debt->owed);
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
      struct debt *debt = &dealer->debts.items[junction->end_debt - 1];
      uint64_t amount = min_u64 (left, debt->owed);
      if (amount)
        pay (dealer, debt, parcel, amount);
      left -= amount;
      junction->end_debt -= !debt->owed;
    }
  junction->owed -= parcel.amount;
}

static void
deal_all (struct dealer *dealer, struct junction *junction)
{
  while (junction->parcels != NO_PARCEL)
    {
      uint32_t index = junction->parcels;
      struct parcel parcel = dealer->parcels.items[index];
      junction->parcels = parcel.next;
      dealer->parcels.items[index].next = dealer->spare_parcels;
      dealer->spare_parcels = index;
      deal (dealer, junction, parcel);
    }
}

void
network_to_stacks (const struct network *network, struct sample model,
                   struct profile *profile)
{
  struct dealer dealer = {
    .profile = profile,
    .model = model,
    .grain = network->grain,
    .budget = BUDGET_BASE + BUDGET_PER_FLOW * network->flows.count,
    .junctions = XCNEWVEC (struct junction, network->junction_count),
  };
  list_debts (&dealer, network);
  VECTOR_PUSH (&dealer.parcels, (struct parcel){ .next = NO_PARCEL });

  struct junction *root = &dealer.junctions[network->root];
  deal (&dealer, root, (struct parcel){ root->owed, STACK_EMPTY, 0, 0 });
  while (dealer.ready.count)
    deal_all (&dealer,
              &dealer.junctions[dealer.ready.items[--dealer.ready.count]]);

  free (dealer.junctions);
  free (dealer.debts.items);
  free (dealer.parcels.items);
  free (dealer.ready.items);
}
