/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "callstack/synth.h"

#include "callstack/cycle_model.h"

#include "callstack/tuning.h"

/* A metric rises through a cycle by walks, which all step together.  Each
   makes one draw for each grain that it carries, and splits where its draws
   differ.  The draws at a state follow an evenly spread sequence, which errs
   far less than a random one.  */

/* Adding the golden section of the range again and again visits each part of
   the range in proportion to its width.  */
static const uint64_t GOLDEN_STEP = 0x278dde6e5fd29f05;

/* A walk carries the whole load of its vertex.  */
struct walk
{
  uint64_t last_step; /* The index of the transition that led here.  */
  uint32_t state, vertex;
};

typedef VECTOR (struct walk) walk_list;

struct walker
{
  struct metric_flow *flow;
  const struct cycle_model *model;
  uint32_t first_vertex; /* Each state has one, for the likeliest way out.  */
  uint64_t *last_draws;  /* For each state.  */
  walk_list next;
};

static uint32_t
caller_of (const struct transition *step)
{
  return step->edge ? step->edge->caller : NODE_OUTSIDE;
}

static void
take_step (struct walker *walker, const struct walk *walk,
           const struct transition *step, uint64_t amount)
{
  uint32_t above = caller_of (step);
  if (step->next != STATE_OUTSIDE)
    {
      above = metric_flow_add_vertices (walker->flow, 1);
      VECTOR_PUSH (
          &walker->next,
          (struct walk){ (uint64_t)(step - walker->model->transitions.items),
                         step->next, above });
    }
  metric_flow_raise (walker->flow, walk->vertex, above, step->edge, amount);
}

static uint64_t
draw (struct walker *walker, uint32_t state)
{
  uint64_t *last = &walker->last_draws[state];
  return *last = (*last + GOLDEN_STEP) % CERTAIN;
}

/* Spread the draws for GRAINS grains at equal distances over the chances.  */
static void
advance_grains (struct walker *walker, const struct walk *walk,
                uint64_t grains)
{
  uint64_t grain = walker->flow->grain, amount = 0;
  uint64_t first = draw (walker, walk->state) / grains;
  const struct transition *taken = NULL;
  for (uint64_t i = 0; i < grains; i++, amount += grain)
    {
      const struct transition *step = cycle_model_step (
          walker->model, walk->state, first + CERTAIN / grains * i);
      if (taken && step != taken)
        {
          take_step (walker, walk, taken, amount);
          amount = 0;
        }
      taken = step;
    }
  take_step (walker, walk, taken, amount);
}

static void
join_likeliest (struct walker *walker, const struct walk *walk,
                uint64_t amount)
{
  metric_flow_raise (walker->flow, walk->vertex,
                     walker->first_vertex + walk->state, NULL, amount);
}

static uint64_t
load_of (const struct walker *walker, uint32_t vertex)
{
  return walker->flow->loads.items[vertex].amount;
}

static void
advance (struct walker *walker, const struct walk *walk)
{
  uint64_t grain = walker->flow->grain;
  uint64_t load = load_of (walker, walk->vertex), rest = load % grain;
  if (load >= grain)
    advance_grains (walker, walk, load / grain);
  if (rest <= grain / MIN_WALK_DIVISOR)
    join_likeliest (walker, walk, rest);
  else
    take_step (walker, walk,
               cycle_model_step (walker->model, walk->state,
                                 draw (walker, walk->state)),
               rest);
}

static void
advance_all (struct walker *walker, walk_list *walks, unsigned steps_taken)
{
  uint32_t size = walker->model->cycle->size;
  VECTOR_FOR_EACH (walk, walks)
    {
      if (steps_taken == ORDINARY_STEPS && walk->state < size)
        walk->state += CALL_OUTWARD * size;
      advance (walker, walk);
    }
  /* Walks that made the same choice get successive draws, so that the next
     choice is independent of it.  */
  VECTOR_SORT (&walker->next, last_step);
  walks->count = 0;
  VECTOR_APPEND (walks, &walker->next);
  walker->next.count = 0;
}

static void
follow_likeliest (struct walker *walker)
{
  const struct cycle_model *model = walker->model;
  for (size_t i = model->order.count; i-- > 0;)
    {
      uint32_t state = model->order.items[i];
      uint32_t vertex = walker->first_vertex + state;
      const struct transition *step = &model->states[state].likeliest;
      metric_flow_raise (walker->flow, vertex,
                         step->next == STATE_OUTSIDE
                             ? caller_of (step)
                             : walker->first_vertex + step->next,
                         step->edge, load_of (walker, vertex));
    }
}

/* Pass the loads of the members of MODEL's cycle up to the callers that enter
   it.  The result is the same in every run.  */
static void
walk_cycle (struct metric_flow *flow, const struct cycle_model *model)
{
  const struct cycle *cycle = model->cycle;
  size_t states = model->state_count;
  AUTO_FREE uint64_t *last_draws = XNEWVEC (uint64_t, states);
  struct walker walker = {
    flow, model, metric_flow_add_vertices (flow, states), last_draws, { 0 }
  };
  for (size_t state = 0; state < states; state++)
    last_draws[state] = state * state * GOLDEN_STEP;
  AUTO_VECTOR walk_list walks = { 0 };
  for (uint32_t member = 0; member < cycle->size; member++)
    VECTOR_PUSH (&walks, (struct walk){ 0, member, cycle->nodes[member] });

  for (unsigned steps = 0;
       walks.count && steps < ORDINARY_STEPS + OUTWARD_STEPS; steps++)
    advance_all (&walker, &walks, steps);
  VECTOR_FOR_EACH (walk, &walks)
    join_likeliest (&walker, walk, load_of (&walker, walk->vertex));
  follow_likeliest (&walker);
  free (walker.next.items);
}

struct synthesis
{
  const struct components *components;
  const struct image *image;
  enum stack_mode mode;
  struct metric_flow flows[METRIC_LIMIT];
  size_t count;
};

static void
raise_through (struct synthesis *synthesis, struct cycle *cycle)
{
  for (uint32_t member = 0; member < cycle->size; member++)
    FOR_EACH_CALLER (caller, cycle->adjacency, cycle->nodes[member])
      if (cycle_member (cycle, caller->node) == NOT_MEMBER)
        VECTOR_PUSH (&cycle->entries,
                     adjacency_edge_of (cycle->adjacency, caller));
  CLEANUP (cycle_model_deinit) struct cycle_model model;
  cycle_model_init (&model, cycle, synthesis->image, synthesis->mode);
  for (size_t i = 0; i < synthesis->count; i++)
    walk_cycle (&synthesis->flows[i], &model);
  free (cycle->entries.items);
}

/* Each metric rises from where it was measured to the roots, callees first. */
static void
raise_to_roots (struct synthesis *synthesis)
{
  for (size_t i = synthesis->components->count; i-- > 0;)
    {
      struct cycle cycle = components_cycle (synthesis->components, i);
      if (cycle.size > 1)
        raise_through (synthesis, &cycle);
      else
        for (size_t flow = 0; flow < synthesis->count; flow++)
          metric_flow_share (&synthesis->flows[flow], cycle.nodes[0]);
    }
}

/* If exact sharing needs too many frames, start again with larger units.  */
static void
coarsen_if_needed (struct synthesis *synthesis)
{
  uint64_t units[METRIC_LIMIT] = { 0 }, largest = 1;
  for (size_t i = 0; i < synthesis->count; i++)
    {
      units[i] = metric_flow_affordable_unit (&synthesis->flows[i]);
      largest = max_u64 (largest, units[i]);
    }
  if (largest == 1)
    return;
  for (size_t i = 0; i < synthesis->count; i++)
    {
      struct metric_flow *flow = &synthesis->flows[i];
      metric_flow_deinit (flow);
      metric_flow_init (flow, flow->adjacency, flow->metric, units[i]);
    }
  raise_to_roots (synthesis);
}

void
synth_stacks (const struct graph *graph, const struct image *image,
              enum stack_mode mode, struct stack_list *list)
{
  CLEANUP (adjacency_deinit) struct adjacency adjacency;
  CLEANUP (components_deinit) struct components components;
  adjacency_init (&adjacency, graph);
  components_init (&components, &adjacency);
  struct synthesis synthesis = {
    .components = &components,
    .image = image,
    .mode = mode,
  };
  for (uint32_t metric = 0; metric < METRIC_LIMIT; metric++)
    if (metric == METRIC_CALLS || graph->weights[metric].count)
      metric_flow_init (&synthesis.flows[synthesis.count++], &adjacency,
                        metric, 1);
  raise_to_roots (&synthesis);
  coarsen_if_needed (&synthesis);

  for (size_t i = 0; i < synthesis.count; i++)
    {
      flow_to_stacks (&synthesis.flows[i], list);
      metric_flow_deinit (&synthesis.flows[i]);
    }
}

void
stack_list_deinit (struct stack_list *list)
{
  text_list_deinit (&list->counters);
  free (list->frames.items);
  free (list->samples.items);
}

struct error *
stack_list_add_to (const struct stack_list *list, uint32_t thread,
                   struct profile *profile)
{
  uint32_t metrics[METRIC_LIMIT] = { METRIC_TIME, METRIC_CALLS };
  struct error *err = NULL;
  for (size_t i = 0; !err && i < list->counters.count; i++)
    err = counter_metric (&profile->counters, list->counters.items[i],
                          &metrics[METRIC_FIRST_COUNTER + i]);
  if (err)
    return err;
  AUTO_FREE stack_uid *uids
      = XNEWVEC (stack_uid, STACK_FIRST + list->frames.count);
  uids[STACK_EMPTY] = STACK_EMPTY;
  uids[STACK_TRUNCATED] = STACK_TRUNCATED;
  stack_uid *next = uids + STACK_FIRST;
  VECTOR_FOR_EACH (frame, &list->frames)
    *next++ = uid_table_push (&profile->stacks, uids[frame->parent], 0,
                              frame->address);
  VECTOR_FOR_EACH (listed, &list->samples)
    profile_add_sample (
        profile, (struct frame){ listed->address, 0, uids[listed->callers] },
        thread, metrics[listed->metric], listed->value);
  return NULL;
}
