/* A recording resolved against its program: who called whom from which
   instruction, and what was measured on which instruction.  Equal recordings
   give equal graphs.  */

#ifndef GP_GMON_CALLSTACK_GRAPH_H
#define GP_GMON_CALLSTACK_GRAPH_H

#include "model/profile.h"
#include "model/recording.h"

/* The caller of a call from outside the image.  Such a call takes its share
   of the callee's time, at the root.  */
#define NODE_OUTSIDE UINT32_MAX

/* A call site and one function that it reaches.  CALLS is what the profile
   recorded.  SHARE is the edge's weight when the callee's time is divided
   among its callers; normally it equals CALLS.  An edge that only the code
   shows has a share and no calls, and then no other kind of edge into its
   callee has a share.  */
struct edge
{
  uint64_t site; /* The address for the caller's frame.  */
  uint64_t calls, share;
  uint32_t caller, callee;
};

/* VALUE, which is not 0, was measured at ADDRESS in NODE.  */
struct weight
{
  uint64_t address;
  uint64_t value;
  uint32_t node;
};

typedef VECTOR (struct weight) weight_list;

struct graph
{
  /* The functions and unnamed stretches that the recording touches, in
     order of address.  Calls are counted at a node's start.  */
  VECTOR (struct span) nodes;

  /* Sorted by site, so by caller with NODE_OUTSIDE last, then by callee.
     Caller and callee may be the same.  */
  VECTOR (struct edge) edges;

  /* For each metric but calls; sorted by address, so by node.  The sum of a
     list, like that of all calls, is below 2^62.  */
  weight_list weights[METRIC_LIMIT];
};

void graph_deinit (struct graph *graph);

/* Return the smallest count of calls, or 1 if there are none.  Nearly every
   program makes some call once in each run, so dividing by this makes a sum of
   equal runs look like one.  */
uint64_t graph_runs (const struct graph *graph);

/* A function's calls to itself say nothing about who caused its time.  */
static inline bool
edge_carries_time (const struct edge *edge)
{
  return edge->share && edge->caller != edge->callee;
}

#endif
