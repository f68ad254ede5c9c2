/* The code that a writer watched.  Outside it no sample is taken, and no call
   that is made there is recorded.  */

#ifndef GP_GMON_CALLSTACK_PROFILED_RANGE_H
#define GP_GMON_CALLSTACK_PROFILED_RANGE_H

#include "base/sort.h"
#include "model/profile.h"
#include "model/recording.h"

/* Fill the empty RANGE with sorted stretches of IMAGE's code, or leave it
   empty if RECORDING watched all of that.  */
void profiled_range_init (span_list *range, const struct recording *recording,
                          const struct image *image);

static inline bool
profiled_range_holds (const span_list *range, uint64_t address)
{
  size_t rank = range->count ? VECTOR_RANK (range, start, address) : 0;
  return !range->count || (rank && address < range->items[rank - 1].end);
}

/* Whether some or all of FUNCTION, which may be NULL, is outside RANGE.  */
static inline bool
profiled_range_misses (const span_list *range, const struct function *function)
{
  return range->count && function
         && (!profiled_range_holds (range, function->start)
             || (function->kind == FUNCTION_DECLARED
                 && !profiled_range_holds (range, function->end - 1)));
}

/* Say in PROFILE's notes what RANGE leaves out.  If any of it must have run,
   which PROFILE's facts show, add to WARNINGS instead.  */
void profiled_range_describe (const span_list *range, struct profile *profile,
                              text_list *warnings);

#endif
