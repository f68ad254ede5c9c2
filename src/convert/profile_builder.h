/* One profile, put together from the recordings of one program.  */

#ifndef GP_GMON_CONVERT_PROFILE_BUILDER_H
#define GP_GMON_CONVERT_PROFILE_BUILDER_H

#include "convert/notes.h"
#include "match/match.h"

/* Set PER_FILE and zero the rest.  */
struct profile_builder
{
  bool per_file; /* Keep the recordings apart, as threads.  */
  struct profile profile;
  struct notes notes;
  struct recording sum;   /* What is still to be turned into stacks.  */
  uint32_t trace_threads; /* Of all traces so far.  */
  uint64_t trace_end;     /* Of the latest, in microseconds.  */
};

void profile_builder_deinit (struct profile_builder *builder);

/* Add MATCH's recording, which is then fit only to be released.  */
struct error *profile_builder_add (struct profile_builder *builder,
                                   const struct match *match);

/* Complete the profile.  Fail if there is nothing in it.  */
struct error *profile_builder_finish (struct profile_builder *builder);

#endif
