#include "report/noise.h"

#include <math.h>

enum
{
  /* Testing the many functions with fewer samples, on both sides together,
     would only widen the margins of the others.  */
  MIN_SAMPLES = 10,

  /* Those of five runs a side.  With fewer, Student's t grows so fast that a
     second run would hide changes that one run shows.  */
  MIN_DEGREES_OF_FREEDOM = 8,

  BISECTIONS = 40
};

static const double FALSE_ALARM_RATE = 0.01;

/* What one sample adds to the mean.  */
static double
resolution (const struct measurement *side)
{
  return side->sample_value / side->runs;
}

static double
sample_count (const struct change *change)
{
  return change->before.mean / resolution (&change->before)
         + change->after.mean / resolution (&change->after);
}

bool
change_is_testable (const struct change *change)
{
  return round (sample_count (change)) >= MIN_SAMPLES;
}

/* This is Bonferroni's correction of a two-sided normal test.  */
double
noise_critical_value (size_t tests)
{
  double chance = FALSE_ALARM_RATE / fmax ((double)tests, 1);
  double low = 0, high = 10;
  for (int i = 0; i < BISECTIONS; i++)
    {
      double middle = (low + high) / 2;
      if (erfc (middle / M_SQRT2) > chance)
        low = middle;
      else
        high = middle;
    }
  return high;
}

/* If nothing changed, both sides count Poisson samples of one mean, and the
   variance of their difference is SAMPLES * A * B.  The second term is the
   Cornish-Fisher correction for its skew, where one side is much coarser.  */
static double
sampling_margin (const struct change *change, double z)
{
  double a = resolution (&change->before), b = resolution (&change->after);
  double samples = fmax (sample_count (change), MIN_SAMPLES);
  return z * sqrt (samples * a * b) + (z * z - 1) / 6 * fabs (a - b);
}

static double
sum_of_squares (const struct measurement *side)
{
  return (side->runs - 1) * side->deviation * side->deviation;
}

/* Approximate the quantile of Student's t that matches the normal one Z.  */
static double
student_quantile (double z, double freedom)
{
  return sqrt (freedom * expm1 (z * z / (freedom - 0.5)));
}

/* The variance is pooled, so a single run is taken to vary as those of
   the other side do.  */
static double
spread_margin (const struct change *change, double z)
{
  const struct measurement *before = &change->before, *after = &change->after;
  double freedom = (double)before->runs + after->runs - 2;
  double squares = sum_of_squares (before) + sum_of_squares (after);
  if (squares <= 0)
    return 0;
  double t = student_quantile (z, fmax (freedom, MIN_DEGREES_OF_FREEDOM));
  return t
         * sqrt (squares / freedom * (1.0 / before->runs + 1.0 / after->runs));
}

void
change_judge (struct change *change, double critical_value)
{
  change->difference = change->after.mean - change->before.mean;
  change->margin = fmax (sampling_margin (change, critical_value),
                         spread_margin (change, critical_value));
  change->is_significant = change_is_testable (change)
                           && fabs (change->difference) > change->margin;
}
