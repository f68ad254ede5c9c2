#include "callstack/synth.h"

#include "callstack/cycle_walk.h"

struct synthesis
{
  const struct components *components;
  const struct image *image;
  enum stack_mode mode;
  struct metric_flow flows[METRIC_LIMIT];
  size_t count;
};

static void
raise_through (struct synthesis *synthesis, const struct cycle *cycle)
{
  if (cycle->size == 1)
    {
      for (size_t i = 0; i < synthesis->count; i++)
        metric_flow_share (&synthesis->flows[i], cycle->nodes[0]);
      return;
    }
  CLEANUP (cycle_model_deinit) struct cycle_model model;
  cycle_model_init (&model, cycle, synthesis->image, synthesis->mode);
  for (size_t i = 0; i < synthesis->count; i++)
    cycle_walk (&synthesis->flows[i], &model);
}

/* Each metric rises from where it was measured to the roots, callees first. */
static void
raise_to_roots (struct synthesis *synthesis)
{
  for (size_t i = synthesis->components->count; i-- > 0;)
    {
      struct cycle cycle = components_cycle (synthesis->components, i);
      raise_through (synthesis, &cycle);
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
      struct metric_flow *flow = &synthesis.flows[i];
      uint64_t inferred = flow_to_stacks (&flow->network, flow->metric, list);
      list->inferred_time += flow->metric == METRIC_TIME ? inferred : 0;
      metric_flow_deinit (flow);
    }
}
