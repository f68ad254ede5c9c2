/* Call stacks for a graph that has none; doc/stacks.md gives the model.  */

#ifndef GP_GMON_CALLSTACK_SYNTH_H
#define GP_GMON_CALLSTACK_SYNTH_H

#include "callstack/graph.h"
#include "callstack/stack_mode.h"

/* Add GRAPH to PROFILE as samples of THREAD in module 0.  Every weight and
   every call is there exactly, and every step of a stack is an edge.  Return
   how much of the time has a step along an edge without calls.  */
uint64_t synth_stacks (const struct graph *graph, enum stack_mode mode,
                       uint32_t thread, struct profile *profile);

#endif
