#include "callstack/cycle_model.h"

#include <math.h>

#include "base/sort.h"
#include "callstack/cycle_evidence.h"
#include "callstack/paths.h"
#include "callstack/tuning.h"

/* What is needed only while the model is made.  */
struct plan
{
  struct cycle_model *model;
  const struct cycle *cycle;

  /* For each member, the probabilities that a call changes its kind.  */
  double *outward_probability, *long_probability;

  struct paths way_out; /* A cost is minus the logarithm of a probability.  */
  struct entry_paths entry;
  VECTOR (double) weights; /* Of the latest state's transitions.  */
};

static void
plan_deinit (struct plan *plan)
{
  free (plan->outward_probability);
  free (plan->long_probability);
  paths_deinit (&plan->way_out);
  entry_paths_deinit (&plan->entry);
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
  const struct paths *paths = &plan->entry.paths;
  const struct handover *handover
      = entry_paths_handover (&plan->entry, member);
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
 * caller.
 */
static void
add_outward_state (struct plan *plan, uint32_t member)
{
  const struct cycle *cycle = plan->cycle;
  const struct path_end *way = &plan->way_out.to[member];
  struct transition to_long = change_to (plan, CALL_LONG, member);
  if (member != plan->entry.top)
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
  if (member != plan->entry.top)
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
    if (member == plan->entry.top)
      paths_offer (&plan->way_out, member, NULL, 0);
    else if (plan->long_probability[member] > 0)
      paths_offer (&plan->way_out, member, NULL,
                   -log (plan->long_probability[member]));
  paths_offer_entries (&plan->way_out, cost_by_count, plan);
  paths_extend (&plan->way_out, cost_by_count, plan);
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
  entry_paths_init (&plan.entry, cycle,
                    mode == STACKS_INFERRED ? image : NULL);
  find_ways_out (&plan);

  size_t states = (size_t)CALL_KINDS * cycle->size;
  *model = (struct cycle_model){ .cycle = cycle,
                                 .state_count = (uint32_t)states };
  VECTOR_FOR_EACH (handover, &plan.entry.handovers)
    states += handover->edges.count;
  model->states = XNEWVEC (struct call_state, states);
  VECTOR_FOR_EACH (member, &plan.entry.paths.order)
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
