/* Which spans a recording shows to have run, and how often each was called:
   the evidence for choosing between possible callers.  */

#ifndef GP_GMON_CALLSTACK_RAN_FUNCTIONS_H
#define GP_GMON_CALLSTACK_RAN_FUNCTIONS_H

#include "callstack/graph.h"

struct ran_span
{
  uint64_t start;
  uint64_t calls;
};

struct ran_functions
{
  const struct image *image;
  VECTOR (struct ran_span) spans;
};

void ran_functions_init (struct ran_functions *ran,
                         const struct recording *recording,
                         const struct image *image, const struct graph *graph);
void ran_functions_deinit (struct ran_functions *ran);

/* How often the span at ADDRESS was called.  That is 1 if it ran but no call
   was recorded, and 0 if nothing shows that it ran.  */
uint64_t ran_functions_calls (const struct ran_functions *ran,
                              uint64_t address);

#endif
