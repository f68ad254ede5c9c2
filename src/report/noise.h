/* Whether two sampled values differ by more than noise; doc/recipes.md gives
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

  /* Set by change_judge.  */
  double difference, margin;
  bool is_significant;
};

/* Whether CHANGE has enough samples to be tested at all.  */
bool change_is_testable (const struct change *change);

/* Return how many standard errors a difference must exceed, so that noise
   alone passes any of TESTS tests in only 1% of cases.  Count the changes that
   are testable; for a series, multiply by the number of comparisons.  */
double noise_critical_value (size_t tests);

void change_judge (struct change *change, double critical_value);

#endif
