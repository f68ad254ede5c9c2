/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Call stacks for a graph that has none; doc/stacks.md gives the model.  */

#ifndef GP_GMON_CALLSTACK_SYNTH_H
#define GP_GMON_CALLSTACK_SYNTH_H

#include "callstack/metric_flow.h"
#include "callstack/stack_mode.h"

struct listed_sample
{
  uint64_t value, address;
  stack_uid callers;
  uint32_t metric;
};

/* The stacks of one recording before they join a profile.  Making them touches
   nothing that is shared, so several lists can be made at once.
   A zeroed list is empty.  All addresses are in module 0.  */
struct stack_list
{
  text_list counters; /* Titles of the further metrics.  */

  /* Numbered like the frames of a uid_table, but some may be equal.  */
  VECTOR (struct frame) frames;
  VECTOR (struct listed_sample) samples;

  /* The microseconds whose stacks have a caller that only the program's code
     shows.  */
  uint64_t inferred_time;
};

void stack_list_deinit (struct stack_list *list);

/* Add LIST's samples to PROFILE, as those of THREAD.  */
struct error *stack_list_add_to (const struct stack_list *list,
                                 uint32_t thread, struct profile *profile);

/* Add samples to LIST, so that each of NETWORK's flows is carried exactly.
   Stacks that would be too deep start again from STACK_TRUNCATED.  This uses
   up the flows.  */
void flow_to_stacks (struct metric_flow *network, struct stack_list *list);

/* Add GRAPH's stacks to LIST.  Every weight and every call is there exactly,
   and every step of a stack is an edge.  IMAGE, which may be NULL, has the
   code of the graph's nodes.  */
void synth_stacks (const struct graph *graph, const struct image *image,
                   enum stack_mode mode, struct stack_list *list);

#endif
