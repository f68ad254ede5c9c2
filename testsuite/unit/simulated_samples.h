/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Seeded samples of imaginary programs.  */

#ifndef GP_GMON_TESTSUITE_SIMULATED_SAMPLES_H
#define GP_GMON_TESTSUITE_SIMULATED_SAMPLES_H

#include <math.h>

#include "check.h"

/* A number from 0 up to 1.  */
static inline double
random_fraction (uint64_t *seed)
{
  return ldexp ((double)random_below (seed, (uint64_t)1 << 53), -53);
}

/* A standard normal number.  */
static inline double
random_normal (uint64_t *seed)
{
  double radius = sqrt (-2 * log (1 - random_fraction (seed)));
  return radius * cos (2 * M_PI * random_fraction (seed));
}

/* How many ticks of a regular timer fall within DURATION ticks.  */
static inline uint64_t
random_ticks (uint64_t *seed, double duration)
{
  return (uint64_t)(duration + random_fraction (seed));
}

/* Add SAMPLES to the SIZE COUNTS.  With a SKEW of 1 they are spread evenly; a
   higher one favours the first.  */
static inline void
scatter_samples (uint64_t *seed, uint64_t samples, double skew,
                 uint64_t *counts, size_t size)
{
  while (samples--)
    counts[(size_t)(pow (random_fraction (seed), skew) * (double)size)]++;
}

#endif
