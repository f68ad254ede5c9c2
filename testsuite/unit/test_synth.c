/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Properties of synthetic stacks, on random graphs and on extreme ones.  */

#include "stack_trial.h"

/* From 1 to 2^BITS, with every magnitude as likely as another.  */
static uint64_t
random_size (uint64_t *seed, unsigned bits)
{
  return 1 + random_below (seed, (uint64_t)1 << random_below (seed, bits + 1));
}

static void
add_random_graph (struct trial *trial, uint64_t *seed, bool acyclic,
                  bool with_inferred)
{
  uint32_t count = (uint32_t)random_size (seed, 6);
  unsigned bits = (unsigned)random_size (seed, 5) + 20;
  add_nodes (trial, count);
  for (uint64_t i = random_below (seed, 4 * count); i > 0; i--)
    {
      uint32_t callee = (uint32_t)random_below (seed, count);
      uint32_t caller
          = (uint32_t)random_below (seed, acyclic ? callee + 1 : count);
      struct edge *edge
          = add_edge (trial, random_below (seed, 20) ? caller : NODE_OUTSIDE,
                      callee, random_size (seed, bits));
      if (!random_below (seed, 10))
        *(with_inferred && random_below (seed, 2) ? &edge->calls
                                                  : &edge->share)
            = 0;
    }
  for (uint64_t i = random_below (seed, 2 * count); i > 0; i--)
    add_time (trial, (uint32_t)random_below (seed, count),
              random_size (seed, bits));
}

static void
random_graphs_are_conserved (void)
{
  for (uint64_t round = 0, seed = 1; round < 500; round++)
    {
      CLEANUP (trial_deinit) struct trial trial = { 0 };
      trial.mode = round % 4 ? STACKS_INFERRED : STACKS_RECORDED;
      add_random_graph (&trial, &seed, false, true);
      run (&trial);
      CHECK_EQUAL (trial.truncated_time, 0);
    }
}

/* Each caller of NODE must have its share by count, to within rounding.  */
static void
check_sharing (const struct trial *trial, uint32_t node)
{
  const struct graph *graph = &trial->graph;
  uint64_t time = trial->root_time[node], shares = 0;
  VECTOR_FOR_EACH (edge, &graph->edges)
    if (edge->callee == node && edge->caller != node)
      {
        time += trial->edge_time[edge - graph->edges.items];
        shares += edge->share;
      }
  VECTOR_FOR_EACH (edge, &graph->edges)
    if (edge->callee == node && edge->caller != NODE_OUTSIDE)
      {
        uint64_t due = edge->caller == node || !shares
                           ? 0
                           : scale_u64 (time, edge->share, shares);
        CHECK (trial->edge_time[edge - graph->edges.items] - due <= 1);
      }
}

/* Whether NODE can reach itself through others.  */
static bool
is_in_cycle (const struct graph *graph, uint32_t node)
{
  AUTO_FREE bool *below = XCNEWVEC (bool, graph->nodes.count);
  for (size_t round = 0; round < graph->nodes.count; round++)
    VECTOR_FOR_EACH (edge, &graph->edges)
      if (edge->share && edge->caller != edge->callee
          && edge->caller != NODE_OUTSIDE
          && (edge->caller == node || below[edge->caller]))
        below[edge->callee] = true;
  return below[node];
}

static void
callers_share_by_count_outside_cycles (void)
{
  for (uint64_t round = 0, seed = 2; round < 600; round++)
    {
      CLEANUP (trial_deinit) struct trial trial = { 0 };
      add_random_graph (&trial, &seed, round % 2, false);
      run (&trial);
      for (uint32_t node = 0; node < trial.graph.nodes.count; node++)
        if (!is_in_cycle (&trial.graph, node))
          check_sharing (&trial, node);
    }
}

static void
a_ladder_has_few_stacks (void)
{
  CLEANUP (trial_deinit) struct trial trial = { 0 };
  add_nodes (&trial, 122);
  for (uint32_t node = 0; node < 120; node++)
    for (uint32_t side = 0; side < 2; side++)
      add_edge (&trial, node, node / 2 * 2 + 2 + side, 1000);
  add_time (&trial, 121, (uint64_t)1 << 61);
  run (&trial);
  CHECK_EQUAL (trial.root_time[0], (uint64_t)1 << 60);
  CHECK (trial.profile.samples.count < 10000);
}

static void
a_long_chain_is_truncated (void)
{
  CLEANUP (trial_deinit) struct trial trial = { 0 };
  add_nodes (&trial, 5000);
  for (uint32_t node = 1; node < 5000; node++)
    add_edge (&trial, node - 1, node, 1);
  add_time (&trial, STACK_DEPTH_LIMIT - 2, 3);
  add_time (&trial, STACK_DEPTH_LIMIT - 1, 5);
  run (&trial);
  CHECK_EQUAL (trial.root_time[0], 3);
  CHECK_EQUAL (trial.truncated_time, 5);
}

/* Uncut, this would take WIDTH * LENGTH frames.  */
static void
many_callers_of_a_long_chain_stay_small (void)
{
  enum
  {
    WIDTH = 5000,
    LENGTH = 5000
  };
  CLEANUP (trial_deinit) struct trial trial = { 0 };
  add_nodes (&trial, WIDTH + LENGTH);
  for (uint32_t node = 0; node + 1 < WIDTH + LENGTH; node++)
    add_edge (&trial, node, node < WIDTH ? WIDTH : node + 1, 1);
  add_time (&trial, WIDTH + LENGTH - 1, 1000000);
  run (&trial);
  CHECK (trial.profile.stacks.frames.count < WIDTH * LENGTH / 8);
}

/* Every edge starts a stack, and each could run on to the bottom.  */
static void
a_deep_and_dense_graph_stays_small (void)
{
  CLEANUP (trial_deinit) struct trial trial = { 0 };
  uint64_t seed = 4;
  add_nodes (&trial, 6000);
  for (uint32_t node = 50; node < 6000; node++)
    {
      for (int i = 0; i < 5; i++)
        add_edge (&trial, node - 1 - (uint32_t)random_below (&seed, 50), node,
                  random_size (&seed, 4));
      add_time (&trial, node, 10000);
    }
  run (&trial);
  CHECK (trial.profile.stacks.frames.count < 100 * trial.graph.edges.count);
}

/* Edges lead from lower to higher nodes.  */
static void
check_sharing_within_one_percent (const struct trial *trial)
{
  const struct graph *graph = &trial->graph;
  double total = (double)profile_total (&trial->profile, METRIC_TIME);
  AUTO_FREE double *found = inclusive_shares (trial, METRIC_TIME);
  AUTO_FREE double *due = XCNEWVEC (double, graph->nodes.count);
  AUTO_FREE double *calls = XCNEWVEC (double, graph->nodes.count);
  VECTOR_FOR_EACH (weight, &graph->weights[METRIC_TIME])
    due[weight->node] += (double)weight->value / total;
  VECTOR_FOR_EACH (edge, &graph->edges)
    calls[edge->callee] += (double)edge->calls;
  for (size_t i = graph->edges.count; i-- > 0;)
    {
      const struct edge *edge = &graph->edges.items[i];
      due[edge->caller]
          += due[edge->callee] * (double)edge->calls / calls[edge->callee];
    }
  for (size_t node = 0; node < graph->nodes.count; node++)
    CHECK (fabs (found[node] - due[node]) < 0.01);
}

static void
deep_layers_are_whole_and_small (void)
{
  static const struct
  {
    uint32_t depth, width, sampled;
  } shapes[] = { { 200, 50, 500 }, { 60, 200, 30000 }, { 2000, 4, 50 } };
  uint64_t seed = 5;
  for (size_t i = 0; i < ARRAY_SIZE (shapes); i++)
    {
      CLEANUP (trial_deinit) struct trial trial = { 0 };
      uint32_t width = shapes[i].width, count = shapes[i].depth * width;
      add_nodes (&trial, count);
      for (uint32_t node = width; node < count; node++)
        for (int caller = 0; caller < 4; caller++)
          add_edge (&trial,
                    (node / width - 1) * width
                        + (uint32_t)random_below (&seed, width),
                    node, random_size (&seed, 8));
      for (uint32_t sample = 0; sample < shapes[i].sampled; sample++)
        add_time (&trial, (uint32_t)random_below (&seed, count), 10000);
      run (&trial);
      CHECK_EQUAL (trial.truncated_time, 0);
      CHECK (trial.profile.stacks.frames.count
             < 400000 + 1024 * shapes[i].depth);
      check_sharing_within_one_percent (&trial);
    }
}

int
main (void)
{
  RUN (random_graphs_are_conserved);
  RUN (callers_share_by_count_outside_cycles);
  RUN (a_ladder_has_few_stacks);
  RUN (a_long_chain_is_truncated);
  RUN (many_callers_of_a_long_chain_stay_small);
  RUN (a_deep_and_dense_graph_stays_small);
  RUN (deep_layers_are_whole_and_small);
  return 0;
}
