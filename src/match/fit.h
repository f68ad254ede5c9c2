/* Does a recording belong to a program, and where was the program loaded?  No
   profile names its program, so this goes by where the profiled range ends
   and where the callees and samples fall.  */

#ifndef GP_GMON_MATCH_FIT_H
#define GP_GMON_MATCH_FIT_H

#include "match/callees.h"

/* Run-time addresses minus link-time addresses.  */
struct bias
{
  bool is_given;
  uint64_t value;
};

enum verdict
{
  FIT_WRONG_END,
  FIT_WRONG_CALLEES,
  FIT_WRONG_SAMPLES,
  FIT_POSSIBLE, /* Nothing speaks against it.  */
  FIT_LIKELY,   /* The range or the callees speak for it.  */
  FIT_CERTAIN   /* All that the recording has speaks for it.  */
};

struct fit
{
  enum verdict verdict;
  uint64_t bias;
  struct callee_verdict callees;
  char
      *objection; /* The evidence against it, or NULL.  The caller frees it. */
};

struct fit fit_judge (const struct recording *recording,
                      const struct image *image, struct bias given);

#endif
