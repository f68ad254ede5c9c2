/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Does a recording belong to a program, and where was the program loaded?  Few
   profiles name their program, so all the evidence is weighed here.  */

#ifndef GP_GMON_MATCH_FIT_H
#define GP_GMON_MATCH_FIT_H

#include "match/callees.h"

/* Run-time addresses minus link-time addresses.  */
struct bias
{
  bool is_given;
  uint64_t value;
};

enum fit_verdict
{
  FIT_REFUSED,
  FIT_NO_EVIDENCE, /* There is no evidence for it or against it.  */
  FIT_LIKELY,      /* Some evidence is for it, and none against it.  */
  FIT_CERTAIN      /* All the evidence is for it.  */
};

struct fit
{
  enum fit_verdict verdict;
  uint64_t bias;
  char *objection;    /* The evidence against a refused pair, or NULL.  */
  callee_list strays; /* A few callees that miss the program all the same.  */
  size_t misplaced_bins; /* Counted only if there are no calls.  */
};

void fit_deinit (struct fit *fit);

/* Judge whether IMAGE wrote RECORDING.  */
struct fit fit_judge (const struct recording *recording,
                      const struct image *image, struct bias given);

#endif
