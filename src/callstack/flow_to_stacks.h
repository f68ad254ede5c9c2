/* One metric as a flow without loops, and the stacks that carry it.  What
   enters a vertex equals what leaves it, except that everything starts at
   the root and ends in samples.  */

#ifndef GP_GMON_CALLSTACK_FLOW_TO_STACKS_H
#define GP_GMON_CALLSTACK_FLOW_TO_STACKS_H

#include "callstack/stack_list.h"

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

struct flow_network
{
  VECTOR (struct flow) flows;
  uint32_t vertex_count, root;

  /* An amount too small to see.  Stacks are in proportion to the flows down
     to this size, and below it as few as possible.  Not 0.  */
  uint64_t grain;

  /* The grain is a multiple of this, and so is every flow that is not smaller.
     Whole units are kept whole, which bounds the number of stacks.  */
  uint64_t unit;
};

/* Add samples of METRIC to LIST, so that each flow is carried exactly.
   Stacks that would be too deep start again from STACK_TRUNCATED.  This uses
   up the flows.  Return the amount whose stacks have an inferred step.  */
uint64_t flow_to_stacks (struct flow_network *network, uint32_t metric,
                         struct stack_list *list);

#endif
