/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Running sums for the standard deviation of a value between runs.  */

#ifndef GP_GMON_MODEL_MOMENTS_H
#define GP_GMON_MODEL_MOMENTS_H

#include <math.h>
#include <stdint.h>

/* Zero it to begin.  A run that adds nothing has the value 0.  */
struct moments
{
  double sum, sum_of_squares;
  uint32_t run;     /* The latest that added something.  */
  double run_value; /* What it has added so far.  */
};

/* Add VALUE to that of RUN.  The additions of one run must be consecutive.  */
static inline void
moments_add (struct moments *moments, uint32_t run, double value)
{
  double earlier = run == moments->run ? moments->run_value : 0;
  moments->sum += value;
  moments->sum_of_squares += value * (2 * earlier + value);
  moments->run = run;
  moments->run_value = earlier + value;
}

/* The sample standard deviation over RUNS runs; 0 for a single run.  */
static inline double
moments_deviation (const struct moments *moments, uint32_t runs)
{
  if (runs < 2)
    return 0;
  double squares
      = moments->sum_of_squares - moments->sum * moments->sum / runs;
  return sqrt (fmax (squares, 0) / (runs - 1));
}

#endif
