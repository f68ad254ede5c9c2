/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The margins of a comparison, on simulated runs.  */

#include "model/moments.h"
#include "report/noise.h"
#include "simulated_samples.h"

enum
{
  FUNCTION_LIMIT = 600,
  PAIRS = 1000
};

/* A side of a comparison, and how its runs vary.  */
struct setup
{
  uint32_t runs;
  double sample_value;   /* In ticks of the program's own time.  */
  double machine_noise;  /* Relative; it slows all of a run's functions.  */
  double function_noise; /* Relative; each function has its own.  */
};

static const struct setup one_run = { 1, 1, 0, 0 };

/* How many ticks each function takes on average.  */
struct program
{
  double ticks[FUNCTION_LIMIT];
  size_t size;
};

/* With a SKEW of 0 all functions are equally hot; 1 is Zipf's law.  */
static struct program
make_program (double ticks, size_t size, double skew)
{
  struct program program = { .size = size };
  double sum = 0;
  for (size_t i = 0; i < size; i++)
    sum += program.ticks[i] = pow ((double)i + 1, -skew);
  for (size_t i = 0; i < size; i++)
    program.ticks[i] *= ticks / sum;
  return program;
}

/* From a mean of 50 on, the normal distribution is close enough.  */
static double
random_poisson (uint64_t *seed, double mean)
{
  if (mean > 50)
    return round (mean + sqrt (mean) * random_normal (seed));
  double product = random_fraction (seed), limit = exp (-mean);
  unsigned count = 0;
  for (; product > limit; count++)
    product *= random_fraction (seed);
  return count;
}

static double
random_factor (uint64_t *seed, double noise)
{
  return noise > 0 ? exp (noise * random_normal (seed)) : 1;
}

/* The last of the RESULTS, after those of the functions, is the total.  */
static void
measure (uint64_t *seed, const struct program *program,
         const struct setup *setup, struct measurement *results)
{
  struct moments moments[FUNCTION_LIMIT + 1];
  memset (moments, 0, (program->size + 1) * sizeof *moments);
  for (uint32_t run = 0; run < setup->runs; run++)
    {
      double speed = random_factor (seed, setup->machine_noise);
      for (size_t i = 0; i < program->size; i++)
        {
          double ticks = program->ticks[i] * speed
                         * random_factor (seed, setup->function_noise);
          double value = setup->sample_value
                         * random_poisson (seed, ticks / setup->sample_value);
          moments_add (&moments[i], run, value);
          moments_add (&moments[program->size], run, value);
        }
    }
  for (size_t i = 0; i <= program->size; i++)
    results[i]
        = (struct measurement){ moments[i].sum / setup->runs,
                                moments_deviation (&moments[i], setup->runs),
                                setup->sample_value, setup->runs };
}

/* Compare once, and return whether any of the first WATCHED values changed. */
static bool
finds_change (uint64_t *seed, const struct program programs[2],
              const struct setup setups[2], size_t watched)
{
  struct measurement sides[2][FUNCTION_LIMIT + 1];
  for (int side = 0; side < 2; side++)
    measure (seed, &programs[side], &setups[side], sides[side]);
  size_t count = programs->size, tests = 0;
  struct change total
      = { .before = sides[0][count], .after = sides[1][count] };
  change_judge_total (&total, 1);
  for (size_t i = 0; i < count; i++)
    tests += change_is_testable (
        &(struct change){ .before = sides[0][i], .after = sides[1][i] });
  double critical_value = noise_critical_value (tests);
  for (size_t i = 0; i < min_u64 (watched, count); i++)
    {
      struct change change = { .before = sides[0][i], .after = sides[1][i] };
      change_judge_part (&change, &total, critical_value);
      if (change.is_significant)
        return true;
    }
  return watched > count && total.is_significant;
}

static double
percent_found (const struct program programs[2], const struct setup setups[2],
               size_t watched)
{
  uint64_t seed = 1, found = 0;
  for (int pair = 0; pair < PAIRS; pair++)
    found += finds_change (&seed, programs, setups, watched);
  double percent = 100.0 * (double)found / PAIRS;
  fprintf (stderr, "%zu functions, %u and %u runs: %.1f%% changed\n",
           programs->size, setups[0].runs, setups[1].runs, percent);
  return percent;
}

static double
false_alarms (struct program program, struct setup before, struct setup after)
{
  return percent_found ((struct program[]){ program, program },
                        (struct setup[]){ before, after }, SIZE_MAX);
}

/* The first function goes from 100 samples a run to 200.  */
static double
doublings_found (struct program program, struct setup setup)
{
  struct program programs[] = { program, program };
  programs[0].ticks[0] = 100;
  programs[1].ticks[0] = 200;
  return percent_found (programs, (struct setup[]){ setup, setup }, 1);
}

static void
unchanged_runs_are_seldom_called_changed (void)
{
  static const double samples[] = { 40, 300, 3000 };
  for (size_t i = 0; i < ARRAY_SIZE (samples); i++)
    {
      CHECK (false_alarms (make_program (samples[i], 1, 0), one_run, one_run)
             <= 2);
      CHECK (false_alarms (make_program (samples[i], 20, 0), one_run, one_run)
             <= 2);
      CHECK (false_alarms (make_program (samples[i], 300, 1), one_run, one_run)
             <= 2);
    }
}

static void
unequal_sides_raise_no_more_alarms (void)
{
  struct program program = make_program (100, 40, 1);
  CHECK (false_alarms (program, one_run, (struct setup){ 1, 0.1, 0, 0 }) <= 2);
  CHECK (false_alarms (program, (struct setup){ 1, 0.01, 0, 0 }, one_run)
         <= 2);
  CHECK (false_alarms (program, (struct setup){ 20, 1, 0, 0 }, one_run) <= 2);
}

static void
several_runs_allow_for_their_spread (void)
{
  struct program program = make_program (3000, 20, 1);
  struct setup noisy_machine = { 5, 1, 0.1, 0 }, noisy_code = { 5, 1, 0, 0.2 },
               single = { 1, 1, 0.1, 0 }, history = { 10, 1, 0.1, 0 };
  CHECK (false_alarms (program, noisy_machine, noisy_machine) <= 2);
  CHECK (false_alarms (program, noisy_code, noisy_code) <= 2);
  CHECK (false_alarms (program, history, single) <= 2);
}

static void
few_runs_allow_for_a_noisy_machine (void)
{
  struct program programs[]
      = { make_program (3000, 20, 1), make_program (100, 1, 0) };
  for (size_t i = 0; i < ARRAY_SIZE (programs); i++)
    for (uint32_t runs = 1; runs <= 5; runs++)
      {
        struct setup noisy = { runs, 1, 0.1, 0 }, quiet = { 20, 1, 0.01, 0 };
        CHECK (false_alarms (programs[i], noisy, noisy) <= 2);
        CHECK (false_alarms (programs[i], quiet, noisy) <= 2);
      }
}

static void
a_function_that_doubles_is_found (void)
{
  CHECK (doublings_found (make_program (100, 1, 0), one_run) >= 95);
  CHECK (doublings_found (make_program (3000, 300, 1), one_run) >= 95);
  /* The most functions that 3,000 samples can make testable.  */
  CHECK (doublings_found (make_program (3000, 400, 0), one_run) >= 95);
  CHECK (doublings_found (make_program (1000, 20, 1),
                          (struct setup){ 5, 1, 0.05, 0 })
         >= 95);
  for (uint32_t runs = 2; runs < 5; runs++)
    CHECK (doublings_found (make_program (1000, 20, 1),
                            (struct setup){ runs, 1, 0, 0 })
           >= 95);
}

/* A nightly series must not lose a change to the allowance for one run.  */
static void
a_single_run_may_share_the_spread_of_many (void)
{
  struct change change
      = { .before = { 100, 1, 0.01, 30 }, .after = { 110, 0, 0.01, 1 } };
  change_judge_total (&change, 100);
  CHECK (!change.is_significant);
  change.shares_spread = true;
  change_judge_total (&change, 100);
  CHECK (change.is_significant);
}

static void
a_rise_from_no_samples_counts (void)
{
  struct change change
      = { .before = { 0, 0, 1, 1 }, .after = { 20, 0, 1, 1 } };
  change_judge_part (&change, &change, noise_critical_value (50));
  CHECK (change.is_significant);
  change.after.mean = 6;
  change_judge_total (&change, 1);
  CHECK (!change.is_significant && change.margin > change.difference);
}

static void
critical_values_are_the_normal_quantiles (void)
{
  CHECK_EQUAL (lround (1000 * noise_critical_value (1)), 2576);
  CHECK_EQUAL (lround (1000 * noise_critical_value (100)), 3891);
}

int
main (void)
{
  RUN (unchanged_runs_are_seldom_called_changed);
  RUN (unequal_sides_raise_no_more_alarms);
  RUN (several_runs_allow_for_their_spread);
  RUN (few_runs_allow_for_a_noisy_machine);
  RUN (a_single_run_may_share_the_spread_of_many);
  RUN (a_function_that_doubles_is_found);
  RUN (a_rise_from_no_samples_counts);
  RUN (critical_values_are_the_normal_quantiles);
  return 0;
}
