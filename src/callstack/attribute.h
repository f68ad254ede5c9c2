/* Histogram bins and block counts, put on instructions.  */

#ifndef GP_GMON_CALLSTACK_ATTRIBUTE_H
#define GP_GMON_CALLSTACK_ATTRIBUTE_H

#include "callstack/graph.h"
#include "program/machine/code_cache.h"

/* Fill GRAPH's weights, except for their nodes, losing nothing: time is
   rounded so that its sum is right to the microsecond.  */
struct error *attribute_weights (const struct recording *recording,
                                 struct code_cache *cache, text_list *counters,
                                 struct graph *graph);

#endif
