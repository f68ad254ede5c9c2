/* Call stacks for a graph that has none; doc/stacks.md gives the model.  */

#ifndef GP_GMON_CALLSTACK_SYNTH_H
#define GP_GMON_CALLSTACK_SYNTH_H

#include "callstack/graph.h"
#include "callstack/stack_list.h"
#include "callstack/stack_mode.h"

/* Add GRAPH's stacks to LIST.  Every weight and every call is there exactly,
   and every step of a stack is an edge.  IMAGE, which may be NULL, has the
   code of the graph's nodes.  */
void synth_stacks (const struct graph *graph, const struct image *image,
                   enum stack_mode mode, struct stack_list *list);

#endif
