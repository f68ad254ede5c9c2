/* The evidence that call counts mislead in a cycle.  Real stacks are shallow,
   so they do if choosing callers by count would go round and round.  */

#ifndef GP_GMON_CALLSTACK_RECURSION_H
#define GP_GMON_CALLSTACK_RECURSION_H

#include "callstack/cycles.h"

/* Each array has an item for each member.  */
struct recursion
{
  double *evidence; /* From 0 to 1.  */
  double *visits;   /* How often walks by count pass it, once under way.  */
};

void recursion_init (struct recursion *recursion, const struct cycle *cycle);
void recursion_deinit (struct recursion *recursion);

#endif
