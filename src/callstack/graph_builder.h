/* From a recording's bins and arcs, and its program's code, to a graph.  */

#ifndef GP_GMON_CALLSTACK_GRAPH_BUILDER_H
#define GP_GMON_CALLSTACK_GRAPH_BUILDER_H

#include "callstack/graph.h"
#include "callstack/stack_mode.h"

/* Fill the zeroed GRAPH from RECORDING, which is of IMAGE.
   The titles of its further metrics are added to COUNTERS.  */
struct error *graph_build (struct graph *graph,
                           const struct recording *recording,
                           const struct image *image, enum stack_mode mode,
                           text_list *counters);

#endif
