/* A trace's samples, moved to link-time addresses.  Their order, threads and
   stacks stay as they were measured.  */

#ifndef GP_GMON_CONVERT_TRACE_STACKS_H
#define GP_GMON_CONVERT_TRACE_STACKS_H

#include "match/trace_modules.h"
#include "model/profile.h"

/* Where a trace goes in a profile.  */
struct trace_position
{
  const char *name;
  uint32_t first_thread;
  uint64_t start; /* In microseconds.  */
};

/* Add TRACE to PROFILE, where LOADED has an item for each of its modules.
   Samples outside all of them are kept, with a sentence in WARNINGS.  */
void trace_add_to_profile (const struct trace *trace,
                           const loaded_module_list *loaded,
                           const struct trace_position *position,
                           struct profile *profile, text_list *warnings);

#endif
