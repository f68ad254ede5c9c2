/* A trace's samples, moved to link-time addresses.  Their order, threads and
   stacks stay as they were measured.  */

#ifndef GP_GMON_CONVERT_TRACE_H
#define GP_GMON_CONVERT_TRACE_H

#include "convert/places.h"
#include "model/profile.h"

/* Where a trace goes in a profile.  */
struct trace_slot
{
  const char *name;
  uint32_t first_thread;
  uint64_t start; /* In microseconds.  */
};

/* Add TRACE to PROFILE, given one of PLACES for each of its modules.  Samples
   outside all of them are kept, with a sentence in WARNINGS.  */
void trace_add_to_profile (const struct trace *trace, const place_list *places,
                           const struct trace_slot *slot,
                           struct profile *profile, text_list *warnings);

#endif
