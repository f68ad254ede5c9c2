/* How an experiment must be spelled for its architecture, so that every
   version of gprofng reads the same thing from it.  */

#ifndef GP_GMON_EXPERIMENT_DIALECT_H
#define GP_GMON_EXPERIMENT_DIALECT_H

#include "model/profile.h"

/* The time stamp of the start, in nanoseconds; 0 would mean "none".  */
enum
{
  START_TIME = 1
};

enum
{
  NANOSECONDS_PER_SECOND = 1000000000
};

struct dialect
{
  const char *architecture;
  unsigned word_size;
  bool big_endian; /* Of the binary files.  */
  bool steps_back; /* Recent viewers subtract 1 from each PC in a stack.  */
};

struct dialect dialect_for (const struct profile *profile);

static inline uint64_t
time_stamp (uint64_t microseconds)
{
  return START_TIME + 1000 * microseconds;
}

#endif
