/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Whether two measured values differ by more than noise; doc/recipes.md gives
   the method.  Nothing here knows of files or functions.  */

#ifndef GP_GMON_REPORT_NOISE_H
#define GP_GMON_REPORT_NOISE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A value, in any unit, as one or more runs measured it.  */
struct measurement
{
  double mean;
  double deviation;    /* Between the runs; see model/moments.h.  */
  double sample_value; /* What one sample adds to a run's value; above 0.  */
  uint32_t runs;       /* At least 1.  */
};

struct change
{
  struct measurement before, after;

  /* Whether both sides are known to vary alike.  */
  bool shares_spread;

  /* Set by judging it.  */
  double difference, margin;
  bool is_significant;
};

/* Whether CHANGE has enough samples to be tested at all.  */
bool change_is_testable (const struct change *change);

/* Return how many standard errors a difference must exceed, so that noise
   alone passes any of TESTS tests in only 1% of cases.  */
double noise_critical_value (size_t tests);

/* Judge the TOTAL of a run, as one of this many COMPARISONS.  */
void change_judge_total (struct change *total, size_t comparisons);

/* Judge a PART of TOTAL.  The CRITICAL_VALUE counts the testable parts of all
   comparisons.  */
void change_judge_part (struct change *part, const struct change *total,
                        double critical_value);

#endif
