/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A forked child's profile starts as a copy of its parent's.  The profiles of
   a sum pass through this filter, which counts the copied samples once.

   It does so only if a child of this program cannot have been sampled, one
   profile holds all the samples of another, and so many of their bins are
   equal that chance is ruled out.  Only the latest 64 profiles are
   compared, which covers a family whose files are in order.  It never removes
   calls: separate runs have equal counts of those too.  */

#ifndef GP_GMON_CONVERT_FORKS_H
#define GP_GMON_CONVERT_FORKS_H

#include "model/image.h"
#include "model/recording.h"

/* How many profiles are related to an earlier one, and the first such pair. */
struct fork_tally
{
  uint32_t count;
  char *pair;
};

/* A zeroed filter has seen no profile.  */
struct fork_filter
{
  bool knows_program; /* Whether the next two are set.  */
  bool can_fork, can_sample_children;
  bool knows_runs;
  VECTOR (struct family) families; /* The most recently matched is last.  */
  uint32_t family_count;           /* Including those that were evicted.  */
  struct fork_tally proved, possible;
  uint64_t removed_samples;
  double removed_seconds;
};

void fork_filter_deinit (struct fork_filter *filter);

/* The profiles that follow are of one run, and so unrelated to those before.
 */
void fork_filter_start_run (struct fork_filter *filter);

/* Remove from RECORDING the samples that an earlier one provably has too.
   RECORDING is normalised, and at the link-time addresses of IMAGE.  */
void fork_filter_apply (struct fork_filter *filter, const struct image *image,
                        const char *name, struct recording *recording);

/* Add to WARNINGS what was found.  */
void fork_filter_describe (const struct fork_filter *filter,
                           text_list *warnings);

#endif
