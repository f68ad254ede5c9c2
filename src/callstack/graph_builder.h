/* From a recording's bins and arcs, and its program's code, to a graph.  */

#ifndef GP_GMON_CALLSTACK_GRAPH_BUILDER_H
#define GP_GMON_CALLSTACK_GRAPH_BUILDER_H

#include "callstack/graph.h"
#include "callstack/stack_mode.h"

/* Fill the zeroed GRAPH from RECORDING, which is of PROFILE's module 0.
   Counters that it needs are added to PROFILE.  */
struct error *graph_build (struct graph *graph,
                           const struct recording *recording,
                           enum stack_mode mode, struct profile *profile);

#endif
