/* The main loop of a cycle.  A few calls can enter a cycle and cause millions
   within it only if some member loops; one long invocation of that member,
   the main loop, is then on nearly every stack, however many short ones it
   had.  */

#ifndef GP_GMON_CALLSTACK_MAIN_LOOP_H
#define GP_GMON_CALLSTACK_MAIN_LOOP_H

#include "callstack/cycles.h"

/* Return the member that is CYCLE's main loop, or NOT_MEMBER if the counts
   show none.  A cycle that nothing enters always has one.  */
uint32_t main_loop_find (const struct cycle *cycle);

#endif
