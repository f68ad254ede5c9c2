/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "callstack/cycle_model.h"

#include <math.h>

#include "base/heap.h"
#include "callstack/tuning.h"
#include "program/program.h"

/* The cheapest paths down through a cycle, by Dijkstra's algorithm.  */

struct path_end
{
  double cost;            /* Infinite until a path is offered.  */
  const struct edge *via; /* The last edge, or NULL if there is none.  */
  uint32_t rank; /* Its place in the order, from 1; 0 until it has one.  */
};

struct paths
{
  const struct cycle *cycle;
  struct path_end *to;     /* For each member.  */
  VECTOR (uint32_t) order; /* The members reached, each after its caller.  */
  heap queue;
};

/* Return the cost, not negative, of EDGE, which leads to member CALLEE.  */
typedef double edge_cost (const void *context, const struct edge *edge,
                          uint32_t callee);

static void
paths_init (struct paths *paths, const struct cycle *cycle)
{
  *paths = (struct paths){ .cycle = cycle,
                           .to = XNEWVEC (struct path_end, cycle->size) };
  for (uint32_t member = 0; member < cycle->size; member++)
    paths->to[member] = (struct path_end){ .cost = INFINITY };
}

static void
paths_deinit (struct paths *paths)
{
  free (paths->to);
  free (paths->order.items);
  free (paths->queue.items);
}

/* Let a path start at MEMBER.  VIA is an edge from outside the cycle, or
   NULL.  */
static void
paths_offer (struct paths *paths, uint32_t member, const struct edge *via,
             double cost)
{
  struct path_end *end = &paths->to[member];
  if (cost >= end->cost)
    return;
  end->cost = cost;
  end->via = via;
  heap_push (&paths->queue, cost, member);
}

/* Extend the offered paths to every member.  */
static void
paths_extend (struct paths *paths, edge_cost *cost, const void *context)
{
  const struct cycle *cycle = paths->cycle;
  while (paths->order.count < cycle->size && paths->queue.count)
    {
      uint32_t member = heap_pop (&paths->queue);
      struct path_end *end = &paths->to[member];
      if (end->rank)
        continue;
      VECTOR_PUSH (&paths->order, member);
      end->rank = (uint32_t)paths->order.count;
      FOR_EACH_EDGE (edge, cycle->adjacency, cycle->nodes[member])
        {
          uint32_t callee = cycle_member (cycle, edge->callee);
          if (edge->share && callee != NOT_MEMBER && !paths->to[callee].rank)
            paths_offer (paths, callee, edge,
                         end->cost + cost (context, edge, callee));
        }
    }
}

/* Likewise, but let a path also start with each edge that enters the cycle. */
static void
paths_extend_from_entries (struct paths *paths, edge_cost *cost,
                           const void *context)
{
  VECTOR_FOR_EACH (entry, &paths->cycle->entries)
    {
      uint32_t member = cycle_member (paths->cycle, (*entry)->callee);
      paths_offer (paths, member, *entry, cost (context, *entry, member));
    }
  paths_extend (paths, cost, context);
}

/* How much cheaper the path to EDGE's caller is than that to MEMBER.  */
static double
paths_gain (const struct paths *paths, uint32_t member,
            const struct edge *edge)
{
  uint32_t above = cycle_member (paths->cycle, edge->caller);
  return paths->to[member].cost
         - (above == NOT_MEMBER ? 0 : paths->to[above].cost);
}

/* Minus the logarithm of the odds that an edge is on the path to the long
   call. The main work is entered once, and on the way to it each function
   makes the next call about once for each of its own.  */
static double
entry_path_cost (const void *context, const struct edge *edge, uint32_t callee)
{
  const struct cycle *cycle = context;
  double calls = (double)edge->calls;
  if (!edge->calls)
    return log (cycle_shares (cycle, callee) / (double)edge->share);
  if (cycle_member (cycle, edge->caller) == NOT_MEMBER)
    return COST_OF_REPEATED_ENTRY * (1 - cycle->adjacency->runs / calls);
  double received = (double)cycle->adjacency->nodes[edge->caller].calls;
  double ratio = log (calls / fmax (received, cycle->adjacency->runs));
  return COST_OF_STEP + COST_OF_MORE_CALLS * fmax (ratio, 0)
         + COST_OF_FEWER_CALLS * fmax (-ratio, 0);
}

static bool
is_once (const struct cycle *cycle, uint64_t calls)
{
  return calls && (double)calls < 2 * cycle->adjacency->runs;
}

/* Return the member that FUNCTION is, if it is called once.  */
static uint32_t
member_called_once (const struct cycle *cycle, const struct function *function)
{
  uint32_t node = graph_node_of (cycle->adjacency->graph, function);
  return node != NO_NODE
                 && is_once (cycle, cycle->adjacency->nodes[node].calls)
             ? cycle_member (cycle, node)
             : NOT_MEMBER;
}

/* Return the member whose address ENTRY's caller loads last before the call.
 */
static uint32_t
callback_of (const struct cycle *cycle, const struct image *image,
             const struct edge *entry)
{
  struct code_cache *cache = program_code (image);
  if (!cache || entry->caller == NODE_OUTSIDE
      || !is_once (cycle, entry->calls))
    return NOT_MEMBER;

  const reference_list *references = references_of (
      cache, cycle->adjacency->graph->nodes.items[entry->caller].function);
  uint32_t member = NOT_MEMBER;
  for (size_t i = VECTOR_RANK (references, site, entry->site);
       member == NOT_MEMBER && i-- > 0
       && entry->site - references->items[i].site <= ARGUMENT_REACH;)
    if (references->items[i].kind == REFERENCE_ADDRESS)
      member = member_called_once (cycle, references->items[i].target);
  return member;
}

/* Interpreters run their main work as "protected_call (function)".  The counts
   cannot tell that call from others to the same place, but the code can.  */
struct handover
{
  uint32_t callback; /* The member whose address is handed over.  */
  VECTOR (const struct edge *) edges; /* From there up to the entry.  */
};

/* What is needed only while the model is made.  */
struct plan
{
  struct cycle_model *model;
  const struct cycle *cycle;

  /* For each member, the probabilities that a call changes its kind.  */
  double *outward_probability, *long_probability;

  struct paths way_out; /* A cost is minus the logarithm of a probability.  */
  struct paths entry; /* From the entries to the long call of each member.  */
  uint32_t top; /* Where paths start if nothing enters, or NOT_MEMBER.  */
  VECTOR (struct handover) handovers;
  VECTOR (double) weights; /* Of the latest state's transitions.  */
};

/* Return the handover that leads to MEMBER, or NULL.  */
static const struct handover *
handover_to (const struct plan *plan, uint32_t member)
{
  VECTOR_FOR_EACH (handover, &plan->handovers)
    if (handover->callback == member)
      return handover;
  return NULL;
}

/* EDGE enters the cycle.  */
static void
add_handover (struct plan *plan, const struct image *image,
              const struct edge *edge)
{
  const struct cycle *cycle = plan->cycle;
  struct handover handover = { .callback = callback_of (cycle, image, edge) };
  if (handover.callback == NOT_MEMBER || handover_to (plan, handover.callback))
    return;
  CLEANUP (paths_deinit) struct paths paths;
  paths_init (&paths, cycle);
  paths_offer (&paths, cycle_member (cycle, edge->callee), edge, 0);
  paths_extend (&paths, entry_path_cost, cycle);
  for (uint32_t member = handover.callback; member != NOT_MEMBER;
       member = cycle_member (cycle, paths.to[member].via->caller))
    VECTOR_PUSH (&handover.edges, paths.to[member].via);
  VECTOR_PUSH (&plan->handovers, handover);
  paths_offer (&plan->entry, handover.callback, NULL, COST_OF_HANDOVER);
}

/* Where calls went unrecorded, the rarest function is likeliest the top.  */
static uint32_t
least_called (const struct cycle *cycle)
{
  uint32_t least = 0;
  for (uint32_t member = 1; member < cycle->size; member++)
    if (cycle_shares (cycle, member) < cycle_shares (cycle, least))
      least = member;
  return least;
}

/* Without an IMAGE, no handover is looked for.  */
static void
find_ways_in (struct plan *plan, const struct image *image)
{
  const struct cycle *cycle = plan->cycle;
  plan->top = cycle->entries.count ? NOT_MEMBER : least_called (cycle);
  paths_init (&plan->entry, cycle);
  if (plan->top != NOT_MEMBER)
    paths_offer (&plan->entry, plan->top, NULL, 0);
  VECTOR_FOR_EACH (entry, &cycle->entries)
    if (image && plan->handovers.count < MAX_HANDOVERS)
      add_handover (plan, image, *entry);
  paths_extend_from_entries (&plan->entry, entry_path_cost, cycle);
}

static void
plan_deinit (struct plan *plan)
{
  free (plan->outward_probability);
  free (plan->long_probability);
  paths_deinit (&plan->way_out);
  paths_deinit (&plan->entry);
  VECTOR_FOR_EACH (handover, &plan->handovers)
    free (handover->edges.items);
  free (plan->handovers.items);
  free (plan->weights.items);
}

static struct transition
change_to (const struct plan *plan, enum call_kind kind, uint32_t member)
{
  return (struct transition){ .next
                              = (uint32_t)kind * plan->cycle->size + member };
}

/* EDGE may be NULL, for the top of a cycle that nothing enters.  */
static struct transition
along (const struct plan *plan, enum call_kind kind, const struct edge *edge)
{
  uint32_t above
      = edge ? cycle_member (plan->cycle, edge->caller) : NOT_MEMBER;
  struct transition step = change_to (plan, kind, above);
  step.edge = edge;
  if (above == NOT_MEMBER)
    step.next = STATE_OUTSIDE;
  return step;
}

static void
add_transition (struct plan *plan, struct transition step, double weight)
{
  if (weight <= 0)
    return;
  VECTOR_PUSH (&plan->model->transitions, step);
  VECTOR_PUSH (&plan->weights, weight);
}

/* Give STATE the transitions that were just added or, if there are none, only
   the LIKELIEST.  */
static void
finish_state (struct plan *plan, uint32_t state, struct transition likeliest)
{
  struct cycle_model *model = plan->model;
  if (!plan->weights.count)
    add_transition (plan, likeliest, 1);
  uint32_t count = (uint32_t)plan->weights.count;
  uint32_t first = (uint32_t)model->transitions.count - count;
  double total = 0, before = 0;
  VECTOR_FOR_EACH (weight, &plan->weights)
    total += *weight;
  for (uint32_t i = 0; i < count; before += plan->weights.items[i++])
    model->transitions.items[first + i].threshold
        = (uint64_t)(before / total * (double)CERTAIN);
  model->states[state] = (struct call_state){ first, count, likeliest };
  VECTOR_PUSH (&model->order, state);
  plan->weights.count = 0;
}

/* Return the transition that leads up through HANDOVER's edges.  */
static struct transition
add_handover_states (struct plan *plan, const struct handover *handover)
{
  struct transition step = { .next = STATE_OUTSIDE };
  for (size_t i = handover->edges.count; i-- > 0;)
    {
      uint32_t state = plan->model->state_count++;
      step.edge = handover->edges.items[i];
      finish_state (plan, state, step);
      step = (struct transition){ .next = state };
    }
  return step;
}

static void
add_long_state (struct plan *plan, uint32_t member)
{
  const struct cycle *cycle = plan->cycle;
  const struct paths *paths = &plan->entry;
  const struct handover *handover = handover_to (plan, member);
  struct transition likeliest = along (plan, CALL_LONG, paths->to[member].via);
  if (handover)
    likeliest = add_handover_states (plan, handover);
  else if (likeliest.edge)
    FOR_EACH_CALLER (caller, cycle->adjacency, cycle->nodes[member])
      {
        const struct edge *edge = adjacency_edge_of (cycle->adjacency, caller);
        add_transition (plan, along (plan, CALL_LONG, edge),
                        exp (paths_gain (paths, member, edge)
                             - entry_path_cost (cycle, edge, member)));
      }
  finish_state (plan, change_to (plan, CALL_LONG, member).next, likeliest);
}

static double
probability_by_count (const struct plan *plan, const struct edge *edge,
                      uint32_t member)
{
  return (double)edge->share / cycle_shares (plan->cycle, member)
         * (1 - plan->long_probability[member]);
}

static double
cost_by_count (const void *plan, const struct edge *edge, uint32_t member)
{
  return -log (probability_by_count (plan, edge, member));
}

/* Each probability is multiplied by that of the likeliest way on from the
   caller.  */
static void
add_outward_state (struct plan *plan, uint32_t member)
{
  const struct cycle *cycle = plan->cycle;
  const struct path_end *way = &plan->way_out.to[member];
  struct transition to_long = change_to (plan, CALL_LONG, member);
  if (member != plan->top)
    {
      add_transition (plan, to_long,
                      exp (log (plan->long_probability[member]) + way->cost));
      FOR_EACH_CALLER (caller, cycle->adjacency, cycle->nodes[member])
        {
          const struct edge *edge
              = adjacency_edge_of (cycle->adjacency, caller);
          add_transition (
              plan, along (plan, CALL_OUTWARD, edge),
              probability_by_count (plan, edge, member)
                  * exp (paths_gain (&plan->way_out, member, edge)));
        }
    }
  finish_state (plan, change_to (plan, CALL_OUTWARD, member).next,
                way->via ? along (plan, CALL_OUTWARD, way->via) : to_long);
}

static void
add_ordinary_state (struct plan *plan, uint32_t member)
{
  const struct cycle *cycle = plan->cycle;
  struct transition outward = change_to (plan, CALL_OUTWARD, member);
  double probability = plan->outward_probability[member];
  if (member != plan->top)
    {
      add_transition (plan, outward, probability / (1 - probability));
      add_transition (plan, change_to (plan, CALL_LONG, member),
                      plan->long_probability[member]);
      FOR_EACH_CALLER (caller, cycle->adjacency, cycle->nodes[member])
        {
          const struct edge *edge
              = adjacency_edge_of (cycle->adjacency, caller);
          add_transition (plan, along (plan, CALL_ORDINARY, edge),
                          probability_by_count (plan, edge, member));
        }
    }
  finish_state (plan, member, outward);
}

static void
find_ways_out (struct plan *plan)
{
  paths_init (&plan->way_out, plan->cycle);
  for (uint32_t member = 0; member < plan->cycle->size; member++)
    if (member == plan->top)
      paths_offer (&plan->way_out, member, NULL, 0);
    else if (plan->long_probability[member] > 0)
      paths_offer (&plan->way_out, member, NULL,
                   -log (plan->long_probability[member]));
  paths_extend_from_entries (&plan->way_out, cost_by_count, plan);
}

void
cycle_model_init (struct cycle_model *model, const struct cycle *cycle,
                  const struct image *image, enum stack_mode mode)
{
  CLEANUP (plan_deinit)
  struct plan plan = { .model = model,
                       .cycle = cycle,
                       .outward_probability = XCNEWVEC (double, cycle->size),
                       .long_probability = XCNEWVEC (double, cycle->size) };
  if (mode == STACKS_INFERRED)
    cycle_evidence_weigh (cycle, plan.outward_probability,
                          plan.long_probability);
  find_ways_in (&plan, mode == STACKS_INFERRED ? image : NULL);
  find_ways_out (&plan);

  size_t states = (size_t)CALL_KINDS * cycle->size;
  *model = (struct cycle_model){ .cycle = cycle,
                                 .state_count = (uint32_t)states };
  VECTOR_FOR_EACH (handover, &plan.handovers)
    states += handover->edges.count;
  model->states = XNEWVEC (struct call_state, states);
  VECTOR_FOR_EACH (member, &plan.entry.order)
    add_long_state (&plan, *member);
  VECTOR_FOR_EACH (member, &plan.way_out.order)
    add_outward_state (&plan, *member);
  VECTOR_FOR_EACH (member, &plan.way_out.order)
    add_ordinary_state (&plan, *member);
}

void
cycle_model_deinit (struct cycle_model *model)
{
  free (model->states);
  free (model->transitions.items);
  free (model->order.items);
}

const struct transition *
cycle_model_step (const struct cycle_model *model, uint32_t state,
                  uint64_t probability)
{
  const struct transition *first
      = &model->transitions.items[model->states[state].first];
  return first - 1
         + rank_by_key (first, model->states[state].count, sizeof *first,
                        offsetof (struct transition, threshold), probability);
}
