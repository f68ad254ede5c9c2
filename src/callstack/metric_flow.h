/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One metric on its way from where it was measured up to the roots.  It leaves
   behind a network of flows, from which the stacks are made.  The vertices are
   the graph's nodes, then the root, then the steps of walks through cycles.
   What enters a vertex equals what leaves it, except that everything starts at
   the root and ends in samples.  */

#ifndef GP_GMON_CALLSTACK_METRIC_FLOW_H
#define GP_GMON_CALLSTACK_METRIC_FLOW_H

#include "callstack/graph.h"

/* The destination of a flow that becomes samples.  */
#define VERTEX_SAMPLE UINT32_MAX

struct flow
{
  uint64_t amount; /* Not 0.  */
  uint64_t site;   /* The frame that this step adds, or NO_ADDRESS.  */
  uint64_t leaf;   /* The samples' address, if this step makes them.  */
  uint32_t from, to;
  bool is_inferred; /* Whether no recorded arc shows this step.  */
};

struct vertex_load
{
  uint64_t amount;  /* The sum of the flows that leave the vertex.  */
  double frames;    /* The sum of their amounts times their depths.  */
  double shortfall; /* What it has lost by rounding so far.  */
  bool has_inflow;
};

struct metric_flow
{
  const struct adjacency *adjacency;
  uint32_t metric;
  VECTOR (struct flow) flows;
  VECTOR (struct vertex_load) loads; /* For each vertex.  */
  uint32_t root;
  uint64_t total;
  double extra_frames; /* An estimate of what the splits so far will cost.  */

  /* An amount too small to see.  Stacks are in proportion to the flows down
     to this size, and below it as few as possible.  Not 0.  */
  uint64_t grain;

  /* The grain is a multiple of this, and so is every flow that is not smaller.
     Whole units are kept whole, which bounds the number of stacks.  */
  uint64_t unit;
};

/* Start with METRIC's measurements, which will be shared among callers in
   multiples of UNIT.  */
void metric_flow_init (struct metric_flow *flow,
                       const struct adjacency *adjacency, uint32_t metric,
                       uint64_t unit);
void metric_flow_deinit (struct metric_flow *flow);

/* Return the first of COUNT new vertices.  */
uint32_t metric_flow_add_vertices (struct metric_flow *flow, size_t count);

/* Pass AMOUNT from the vertex BELOW, whose load is complete, up to ABOVE,
   which may be NODE_OUTSIDE.  EDGE, unless it is NULL, adds a frame.  */
void metric_flow_raise (struct metric_flow *flow, uint32_t below,
                        uint32_t above, const struct edge *edge,
                        uint64_t amount);

/* Share the load of NODE, which is in no cycle, among its callers.  */
void metric_flow_share (struct metric_flow *flow, uint32_t node);

/* Return the unit with which the finished FLOW, whose unit is 1, would have
   stacks that fit the frame budget.  */
uint64_t metric_flow_affordable_unit (const struct metric_flow *flow);

#endif
