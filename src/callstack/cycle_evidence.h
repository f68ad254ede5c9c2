/* The evidence that call counts mislead in a cycle.

   Recursion: real stacks are shallow, so counts mislead if choosing callers by
   count would go round and round.

   A main loop: a few calls can enter a cycle and cause millions within it only
   if some member loops.  One long call of that member is then on nearly every
   stack, however many short ones it had.  */

#ifndef GP_GMON_CALLSTACK_CYCLE_EVIDENCE_H
#define GP_GMON_CALLSTACK_CYCLE_EVIDENCE_H

#include "callstack/cycles.h"

/* For each member of CYCLE, set the probabilities that a walk heads OUTWARD
   from it, and that its call IS_LONG.  */
void cycle_evidence_weigh (const struct cycle *cycle, double *outward,
                           double *is_long);

#endif
