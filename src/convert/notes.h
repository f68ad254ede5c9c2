/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What users should be told about the recordings behind a profile: what was
   measured, what is estimated, why something is missing, and which files
   look stale or empty.  */

#ifndef GP_GMON_CONVERT_NOTES_H
#define GP_GMON_CONVERT_NOTES_H

#include "convert/missing_data.h"
#include "model/profile.h"
#include "model/recording.h"

/* Only recordings of one kind can be added up.  Later kinds differ more from
   the first.  */
enum recording_kind
{
  KIND_COUNTED_ARCS,
  KIND_REPORT,
  KIND_SAMPLED_ARCS,
  KIND_TRACE
};

struct notes
{
  uint32_t count;
  enum recording_kind kind;
  char *first_name;
  int64_t date; /* The latest.  */
  struct totals totals;
  double lowest_rate, highest_rate; /* Of time; 0 if there is none.  */
  uint32_t moved_count;             /* How many had a load bias.  */
  uint64_t bias;                    /* The last such bias.  */
  uint64_t inferred_time; /* Under callers that only the code shows.  */
  bool has_true_stacks;
  enum range_rule range_rule; /* Of the latest recording.  */
  struct address_range range; /* Likewise, at link time.  */

  /* Signs of time in shared libraries, which a C library does not sample.  */
  uint64_t calls_out; /* Into libraries that were built with -pg.  */
  uint64_t samples, samples_in_stubs; /* 0 unless glibc is one of them.  */

  text_list empty; /* The files that were passed over.  */
  text_list older; /* Those older than PROGRAM.  */
  const char *program;
  bool has_newer, has_much_older;

  text_list remarks;  /* For the header.  */
  text_list warnings; /* For the header, and for the user now.  */
};

void notes_deinit (struct notes *notes);

/* Fail if the sums pass their limits.  */
struct error *notes_add (struct notes *notes, const char *name,
                         const struct recording *recording, uint64_t bias);

/* Compare the date of the profile PATH, which STATUS describes, with that of
   PROGRAM.  */
void notes_add_date (struct notes *notes, const char *path,
                     const struct stat *status, const struct image *program);

/* Look for those signs in RECORDING, which has this load BIAS.  */
void notes_add_library_signs (struct notes *notes,
                              const struct recording *recording,
                              const struct image *image, uint64_t bias);

/* Fail, with the likely cause, if nothing was recorded for PROFILE.  */
struct error *notes_check_not_empty (const struct notes *notes,
                                     const struct profile *profile);

/* Add the warnings on the sum as a whole, and give PROFILE its date and all
   its notes but the warnings.  */
void notes_describe (struct notes *notes, struct profile *profile);

#endif
