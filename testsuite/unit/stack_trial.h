/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Graphs built in code, and checks of the stacks that are made for them.  */

#ifndef GP_GMON_TESTSUITE_STACK_TRIAL_H
#define GP_GMON_TESTSUITE_STACK_TRIAL_H

#include <math.h>

#include "base/sort.h"
#include "callstack/synth.h"
#include "check.h"

/* A node's code starts at its number times NODE_SIZE.  */
static const uint64_t NODE_SIZE = (uint64_t)1 << 32;

/* What a node's span says of its size, which the model takes as evidence.  */
static const uint64_t SMALL_BODY = 100;

/* A graph, and what its stacks add up to.  */
struct trial
{
  struct graph graph;
  enum stack_mode mode;
  struct profile profile;
  uint64_t *edge_time; /* For each edge; a stack counts once for each use.  */
  uint64_t *root_time; /* For each node, as the outermost frame.  */
  uint64_t truncated_time;
  uint64_t depth;
};

static inline void
trial_deinit (struct trial *trial)
{
  free (trial->graph.nodes.items);
  free (trial->graph.edges.items);
  free (trial->graph.weights[METRIC_TIME].items);
  profile_deinit (&trial->profile);
  free (trial->edge_time);
  free (trial->root_time);
}

static inline uint32_t
node_at (uint64_t address)
{
  return (uint32_t)(address / NODE_SIZE);
}

static inline void
add_nodes (struct trial *trial, uint64_t count)
{
  for (uint64_t i = 0; i < count; i++)
    VECTOR_PUSH (
        &trial->graph.nodes,
        (struct span){ i * NODE_SIZE, i * NODE_SIZE + SMALL_BODY, NULL });
}

/* Each edge gets a site of its own.  */
static inline struct edge *
add_edge (struct trial *trial, uint32_t caller, uint32_t callee,
          uint64_t calls)
{
  uint64_t site = caller * NODE_SIZE + trial->graph.edges.count + 1;
  VECTOR_PUSH (&trial->graph.edges, (struct edge){ .site = site,
                                                   .calls = calls,
                                                   .share = calls,
                                                   .caller = caller,
                                                   .callee = callee });
  return VECTOR_LAST (&trial->graph.edges);
}

static inline void
add_time (struct trial *trial, uint32_t node, uint64_t value)
{
  weight_list *weights = &trial->graph.weights[METRIC_TIME];
  uint64_t address = node * NODE_SIZE + weights->count;
  VECTOR_PUSH (weights, (struct weight){ address, value, node });
}

/* Return the edge at SITE, which must lead to the node that has ADDRESS.  */
static inline size_t
edge_between (const struct graph *graph, uint64_t site, uint64_t address)
{
  size_t rank = VECTOR_RANK (&graph->edges, site, site);
  CHECK (rank > 0);
  CHECK_EQUAL (graph->edges.items[rank - 1].site, site);
  CHECK_EQUAL (graph->edges.items[rank - 1].callee, node_at (address));
  return rank - 1;
}

static inline uint64_t
leaf_address (const struct trial *trial, const struct sample *sample)
{
  return profile_sample_frame (&trial->profile, sample).address;
}

static inline void
follow_stack (struct trial *trial, const struct sample *sample)
{
  uint64_t time = sample->metric == METRIC_TIME ? sample->value : 0;
  uint64_t address = leaf_address (trial, sample), depth = 1;
  stack_uid stack = sample->callers;
  for (; stack >= STACK_FIRST; depth++)
    {
      const struct frame *frame
          = uid_table_frame (&trial->profile.stacks, stack);
      trial->edge_time[edge_between (&trial->graph, frame->address, address)]
          += time;
      address = frame->address;
      stack = frame->parent;
    }
  if (stack == STACK_TRUNCATED)
    trial->truncated_time += time;
  else
    trial->root_time[node_at (address)] += time;
  trial->depth = max_u64 (trial->depth, depth + (stack == STACK_TRUNCATED));
}

static inline void
check_time_per_address (const struct trial *trial)
{
  const weight_list *weights = &trial->graph.weights[METRIC_TIME];
  AUTO_FREE uint64_t *time = XCNEWVEC (uint64_t, weights->count);
  VECTOR_FOR_EACH (sample, &trial->profile.samples)
    if (sample->metric == METRIC_TIME)
      {
        size_t rank
            = VECTOR_RANK (weights, address, leaf_address (trial, sample));
        CHECK (rank
               && weights->items[rank - 1].address
                      == leaf_address (trial, sample));
        time[rank - 1] += sample->value;
      }
  for (size_t i = 0; i < weights->count; i++)
    CHECK_EQUAL (time[i], weights->items[i].value);
}

static inline void
check_calls_per_edge (const struct trial *trial)
{
  const struct graph *graph = &trial->graph;
  AUTO_FREE uint64_t *calls = XCNEWVEC (uint64_t, graph->edges.count);
  AUTO_FREE uint64_t *from_outside = XCNEWVEC (uint64_t, graph->nodes.count);
  VECTOR_FOR_EACH (sample, &trial->profile.samples)
    if (sample->metric == METRIC_CALLS)
      {
        CHECK_EQUAL (leaf_address (trial, sample) % NODE_SIZE, 0);
        if (sample->callers == STACK_EMPTY)
          {
            from_outside[node_at (leaf_address (trial, sample))]
                += sample->value;
            continue;
          }
        uint64_t site
            = uid_table_frame (&trial->profile.stacks, sample->callers)
                  ->address;
        calls[edge_between (graph, site, leaf_address (trial, sample))]
            += sample->value;
      }
  VECTOR_FOR_EACH (edge, &graph->edges)
    if (edge->caller == NODE_OUTSIDE)
      from_outside[edge->callee] -= edge->calls;
    else
      CHECK_EQUAL (calls[edge - graph->edges.items], edge->calls);
  for (size_t node = 0; node < graph->nodes.count; node++)
    CHECK_EQUAL (from_outside[node], 0);
}

/* Make the stacks, and check what holds for every graph.  */
static inline void
run (struct trial *trial)
{
  struct graph *graph = &trial->graph;
  VECTOR_SORT (&graph->edges, site);
  VECTOR_SORT (&graph->weights[METRIC_TIME], address);
  CLEANUP (stack_list_deinit) struct stack_list list = { 0 };
  synth_stacks (graph,
                trial->profile.modules.count ? trial->profile.modules.items[0]
                                             : NULL,
                trial->mode, &list);
  CHECK (!stack_list_add_to (&list, 7, &trial->profile));

  trial->edge_time = XCNEWVEC (uint64_t, graph->edges.count);
  trial->root_time = XCNEWVEC (uint64_t, graph->nodes.count);
  VECTOR_FOR_EACH (sample, &trial->profile.samples)
    {
      CHECK (sample->value > 0 && sample->thread == 7
             && !profile_sample_frame (&trial->profile, sample).module);
      follow_stack (trial, sample);
    }
  CHECK (trial->depth <= STACK_DEPTH_LIMIT);
  check_time_per_address (trial);
  check_calls_per_edge (trial);
  for (size_t i = 0; i < graph->edges.count; i++)
    CHECK (graph->edges.items[i].share || !trial->edge_time[i]);
}

/* Return each node's share of METRIC, inclusive, in a new array.  */
static inline double *
inclusive_shares (const struct trial *trial, uint32_t metric)
{
  const struct uid_table *stacks = &trial->profile.stacks;
  double *shares = XCNEWVEC (double, trial->graph.nodes.count);
  double total = (double)profile_total (&trial->profile, metric);
  AUTO_FREE const struct sample **counted
      = XCNEWVEC (const struct sample *, trial->graph.nodes.count);
  VECTOR_FOR_EACH (sample, &trial->profile.samples)
    {
      struct frame frame = profile_sample_frame (&trial->profile, sample);
      while (sample->metric == metric)
        {
          uint32_t node = node_at (frame.address);
          shares[node]
              += counted[node] == sample ? 0 : (double)sample->value / total;
          counted[node] = sample;
          if (frame.parent < STACK_FIRST)
            break;
          frame = *uid_table_frame (stacks, frame.parent);
        }
    }
  return shares;
}

static inline double
percent_under (const struct trial *trial, uint32_t node, uint32_t metric)
{
  AUTO_FREE double *shares = inclusive_shares (trial, metric);
  return 100 * shares[node];
}

#endif
