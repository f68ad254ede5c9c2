/* Whether one profile is that of a child of another's process.  A child starts
   with a copy of its parent's profile, and gains calls but no samples.  So its
   parent has all its samples; the question is whether that is chance.  */

#ifndef GP_GMON_CONVERT_FORK_EVIDENCE_H
#define GP_GMON_CONVERT_FORK_EVIDENCE_H

#include "model/recording.h"

enum kinship
{
  KINSHIP_NONE,
  KINSHIP_LIKELY, /* But a shorter run of its own could look the same.  */
  KINSHIP_SHOWN
};

/* A normalised recording, and what is known of its process.  */
struct process_profile
{
  struct recording recording;
  uint64_t samples, calls;
  bool reached_fork;
};

/* Each of RIVALS profiles is tried as the parent, among the FILES of the sum;
   the more there are, the more often one fits by chance.  */
enum kinship fork_evidence_weigh (const struct process_profile *child,
                                  const struct process_profile *parent,
                                  size_t rivals, size_t files);

/* Return the arc of RECORDING with the ends of ARC, or NULL.  *NEXT starts as
   0, and is kept between look-ups in ascending order.  */
const struct arc *arc_twin (const struct recording *recording,
                            const struct arc *arc, size_t *next);

#endif
