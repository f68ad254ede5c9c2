/* The evidence that a member of a cycle is its main loop.  A few calls can
   enter a cycle and cause millions within it only if some member loops.  One
   long call of that member is then on nearly every stack, however many short
   ones it had.  */

#ifndef GP_GMON_CALLSTACK_MAIN_LOOP_H
#define GP_GMON_CALLSTACK_MAIN_LOOP_H

#include "callstack/recursion.h"

/* Return a new array that says for each member of CYCLE, from 0 to 1, how
   much it looks like the main loop.  */
double *main_loop_evidence (const struct cycle *cycle,
                            const struct recursion *recursion);

#endif
