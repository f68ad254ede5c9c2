/* Call stacks for a recording that has none; doc/stacks.md gives the model. */

#ifndef GP_GMON_CALLSTACK_STACKS_H
#define GP_GMON_CALLSTACK_STACKS_H

#include "callstack/stack_mode.h"
#include "model/profile.h"
#include "model/recording.h"

/* Add RECORDING, which is normalised and at link-time addresses, to PROFILE as
   samples of THREAD in module 0.  Add to *INFERRED_TIME the microseconds whose
   stacks have a caller that only the program's code shows.  */
struct error *stacks_add (const struct recording *recording,
                          enum stack_mode mode, uint32_t thread,
                          struct profile *profile, uint64_t *inferred_time);

#endif
