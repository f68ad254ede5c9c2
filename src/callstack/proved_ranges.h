/* The range of each function's inclusive time that a recording proves.  In the
   graph of every call that may have run, it is at least the self time of what
   the function dominates, and at most that of all it can reach.  */

#ifndef GP_GMON_CALLSTACK_PROVED_RANGES_H
#define GP_GMON_CALLSTACK_PROVED_RANGES_H

#include "callstack/callbacks.h"

struct proved_ranges
{
  uint32_t metric;  /* The first that has any weight, or METRIC_LIMIT.  */
  facts_list facts; /* For each node, and then for any other functions.  */
  uint64_t unlisted_max; /* The upper bound of a function that has no facts. */
};

/* Fill the zeroed RANGES for GRAPH, which CALLBACKS and RECORDING belong to.
   If that is ONE_OF_MANY, a function that left no trace in it may have in
   another, and needs a range too.  */
void proved_ranges_init (struct proved_ranges *ranges,
                         const struct graph *graph,
                         const struct recording *recording,
                         struct callbacks *callbacks, bool one_of_many);

#endif
