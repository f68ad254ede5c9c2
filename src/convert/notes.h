/* What users should be told about the recordings behind a profile: what was
   measured, what is estimated, and why something is missing.  */

#ifndef GP_GMON_CONVERT_NOTES_H
#define GP_GMON_CONVERT_NOTES_H

#include "convert/library_time.h"
#include "model/profile.h"
#include "model/recording.h"

struct notes
{
  uint32_t count;
  char *first_name;
  int64_t date; /* The latest.  */
  struct totals totals;
  double lowest_rate, highest_rate; /* Of time; 0 if there is none.  */
  uint32_t moved_count;             /* How many had a load bias.  */
  uint64_t bias;                    /* The last such bias.  */
  uint64_t inferred_time; /* Under callers that only the code shows.  */
  bool from_c_library, from_dynamic_linker;
  bool has_sampled_arcs; /* All recordings have, or none.  */
  struct library_signs library_signs;
  bool has_traces, has_true_stacks; /* All recordings are traces, or none.  */
  bool has_reports;                 /* Likewise.  */
  text_list remarks;                /* For the header.  */
  text_list warnings; /* For the header, and for the user now.  */
};

void notes_deinit (struct notes *notes);

/* Fail if the sums pass their limits.  */
struct error *notes_add (struct notes *notes, const char *name,
                         const struct recording *recording, uint64_t bias);

struct error *notes_check_not_empty (const struct notes *notes);

/* Complete the warnings, and give PROFILE its date and its first notes.  */
void notes_describe (struct notes *notes, struct profile *profile);

#endif
