/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "report/noise.h"

#include <math.h>

enum
{
  /* Testing the many functions with fewer samples, on both sides together,
     would only widen the margins of the others.  */
  MIN_SAMPLES = 15,

  /* With fewer runs, Student's t grows so fast that a second run would hide
     changes that one run shows.  */
  ENOUGH_RUNS = 5,

  /* A drift is a bias, and is known only roughly.  With this weight, a small
     one hardly widens a margin, and a large one is added in full.  */
  DRIFT_WEIGHT = 4,

  BISECTIONS = 40
};

static const double FALSE_ALARM_RATE = 0.01;

/* Where there are too few runs to measure it, the machine's speed is taken to
   have a standard deviation of 10%.  The margin is 3.5 of those.  */
static const double MACHINE_MARGIN = 0.35;

/* Runs that follow one another do not show how a machine drifts over time.  */
static const double LEAST_MARGIN = 0.02;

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

/* Approximate the quantile of Student's t that matches the normal one Z.  */
static double
student_quantile (double z, double freedom)
{
  return sqrt (freedom * expm1 (z * z / (freedom - 0.5)));
}

static double
variance_of_mean (const struct measurement *side)
{
  return side->deviation * side->deviation / side->runs;
}

static double
standard_error (const struct change *change)
{
  return sqrt (variance_of_mean (&change->before)
               + variance_of_mean (&change->after));
}

/* The standard error of a difference whose runs have a deviation of 1.  */
static double
unit_error (const struct change *change)
{
  return sqrt (1.0 / change->before.runs + 1.0 / change->after.runs);
}

static double
fewest_runs (const struct change *change)
{
  return fmin (change->before.runs, change->after.runs);
}

static bool
is_spread_known (const struct change *change)
{
  return (change->shares_spread
              ? fmax (change->before.runs, change->after.runs)
              : fewest_runs (change))
         >= ENOUGH_RUNS;
}

static double
pooled_margin (const struct change *change, double z)
{
  double m = change->before.runs, n = change->after.runs;
  double squares = (m - 1) * pow (change->before.deviation, 2)
                   + (n - 1) * pow (change->after.deviation, 2);
  return student_quantile (z, m + n - 2) * sqrt (squares / (m + n - 2))
         * unit_error (change);
}

/* Welch's interval lets each side have its own spread.  Its degrees of freedom
   are too many if the few runs of one side happen to agree, so sides that are
   short or unequal get those of the shorter.  SLACK adds to Welch's.  */
static double
spread_margin (const struct change *change, double z, double slack)
{
  double a = variance_of_mean (&change->before),
         b = variance_of_mean (&change->after);
  double freedom = fewest_runs (change) - 1;
  if (change->shares_spread && is_spread_known (change))
    return pooled_margin (change, z);
  if (freedom == 0)
    return INFINITY;
  /* Without any spread the quotient is NAN, which fmin ignores.  */
  if (is_spread_known (change) && change->before.runs == change->after.runs)
    freedom = fmin (freedom * pow (a + b, 2) / (a * a + b * b) + slack,
                    2 * freedom);
  return student_quantile (z, freedom) * sqrt (a + b);
}

/* For too few runs.  DRIFT is the most by which the machine's speed can have
   changed, as a fraction; or NAN if nothing shows that.  */
static double
assumed_margin (const struct change *change, double z, double drift)
{
  double sampling = sampling_margin (change, z);
  double level = fmin (change->before.mean, change->after.mean);
  double machine = MACHINE_MARGIN * unit_error (change) * level;
  double margin = isnan (drift)
                      ? hypot (sampling, machine)
                      : fmin (hypot (sampling, DRIFT_WEIGHT * drift * level),
                              sampling + machine);
  return fmax (margin, z * standard_error (change));
}

static void
judge (struct change *change, double z, double least, double slack,
       double drift)
{
  double margin = spread_margin (change, z, slack);
  if (!is_spread_known (change))
    margin = fmin (margin, assumed_margin (change, z, drift));
  change->difference = change->after.mean - change->before.mean;
  change->margin
      = fmax (margin, fmax (least, LEAST_MARGIN * change->before.mean));
  change->is_significant = change_is_testable (change)
                           && fabs (change->difference) > change->margin;
}

/* A timer is regular, so the total of a steady program varies far less than a
   Poisson count.  Enough runs show that, unless they are copies of one.  */
void
change_judge_total (struct change *total, size_t comparisons)
{
  double z = noise_critical_value (comparisons);
  double least
      = is_spread_known (total) && standard_error (total) > 0
                && change_is_testable (total)
            ? fmax (total->before.sample_value, total->after.sample_value)
            : sampling_margin (total, z);
  judge (total, z, least, 0, NAN);
}

/* A slower machine would have slowed the rest of the program too, if there is
   enough of a rest to show it.  Some of a part's spread is that of sampling,
   which is known, and is worth a degree of freedom.  */
void
change_judge_part (struct change *part, const struct change *total,
                   double critical_value)
{
  double before = total->before.mean - part->before.mean,
         after = total->after.mean - part->after.mean;
  double ratio
      = part->after.mean > part->before.mean ? after / before : before / after;
  bool has_rest = 2 * before > part->before.mean;
  judge (part, critical_value, sampling_margin (part, critical_value), 1,
         has_rest ? fmax (ratio - 1, 0) : NAN);
}
