/* A metric's way up through a cycle, by walks that follow the cycle's model.
 */

#ifndef GP_GMON_CALLSTACK_CYCLE_WALK_H
#define GP_GMON_CALLSTACK_CYCLE_WALK_H

#include "callstack/cycle_model.h"
#include "callstack/metric_flow.h"

/* Pass the loads of the members of MODEL's cycle up to the callers that enter
   it.  The result is the same in every run.  */
void cycle_walk (struct metric_flow *flow, const struct cycle_model *model);

#endif
