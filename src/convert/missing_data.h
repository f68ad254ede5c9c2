/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Why a profile has no samples or no calls, lacks part of the run, or is not
   there.  A cause is offered only if the program does not rule it out.  */

#ifndef GP_GMON_CONVERT_MISSING_DATA_H
#define GP_GMON_CONVERT_MISSING_DATA_H

#include "match/runtime.h"
#include "model/profile.h"

/* The one text of the cures.  It is a sentence without its full stop.  */
#define LIBRARY_TIME_CURES                                                    \
  "To see the time in shared libraries, run the program under 'gprofng "      \
  "collect app PROGRAM'; or, if they are your own, build them in (CMake: "    \
  "-DBUILD_SHARED_LIBS=OFF, libtool: --disable-shared); or, in a build "      \
  "without -pg, set LD_PROFILE to one library's SONAME"

struct explanation
{
  const char *cause;  /* A phrase.  */
  const char *advice; /* A sentence without its full stop.  */
};

/* In each of these, PROGRAM is NULL if it is not known.  */

/* The writer follows RULE, and has this RANGE at link time.
   It counted CALLS.  */
struct explanation why_no_samples (const struct image *program,
                                   enum range_rule rule,
                                   struct address_range range, uint64_t calls);

/* The writer is a C library.  */
struct explanation why_no_calls (const struct image *program);

/* Add the cause to ERR if it says that the profile PATH does not exist. Return
   ERR, which may be NULL.  */
struct error *why_no_file (const struct image *program, const char *path,
                           struct error *err);

/* Whether PROGRAM shows that none of it was compiled with -pg.  */
bool is_known_without_pg (const struct image *program);

/* If PROFILE has a CPU time, add a note on how much of that the samples
   cover.  */
void describe_coverage (const struct profile *profile, note_list *notes);

#endif
