/* Which spans a recording shows to have run, and how often each was called:
   the evidence for choosing between possible callers.  */

#ifndef GP_GMON_CALLSTACK_ACTIVITY_H
#define GP_GMON_CALLSTACK_ACTIVITY_H

#include "callstack/graph.h"

struct active_span
{
  uint64_t start;
  uint64_t calls;
};

struct activity
{
  const struct image *image;
  VECTOR (struct active_span) spans;
};

void activity_init (struct activity *activity,
                    const struct recording *recording,
                    const struct image *image, const struct graph *graph);
void activity_deinit (struct activity *activity);

/* How often the span at ADDRESS was called.  That is 1 if it ran but no call
   was recorded, and 0 if nothing shows that it ran.  */
uint64_t activity_at (const struct activity *activity, uint64_t address);

#endif
