/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The test for forks, on simulated runs.  */

#include "convert/forks.h"
#include "simulated_samples.h"

enum
{
  BINS = 2048,
  BIN_BYTES = 4,
  PAIRS = 10000
};

/* Loops that run one after another, each for the same time in every run.  */
struct program
{
  size_t loops, loop_bins, stride;
  double ticks, skew; /* Of each loop.  */
};

static void
add_run (struct fork_filter *filter, const uint64_t *counts,
         const char *also_imported)
{
  const char *imports[] = { "__libc_start_main", "fork", also_imported };
  struct image image = { .imports = { imports, ARRAY_SIZE (imports), 0 } };
  struct histogram histogram
      = { .size = BINS, .rate = 100, .dimension = "seconds" };
  for (uint64_t i = 0; i < BINS; i++)
    if (counts[i])
      VECTOR_PUSH (&histogram.bins,
                   (struct bin){ 4096 + BIN_BYTES * i,
                                 4096 + BIN_BYTES * (i + 1), counts[i] });
  CLEANUP (recording_deinit)
  struct recording recording = { .range_rule = RANGE_TO_ETEXT };
  VECTOR_PUSH (&recording.histograms, histogram);
  uint64_t before = recording_totals (&recording).samples;
  uint64_t removed_before = filter->removed_samples;
  fork_filter_apply (filter, &image, "run", &recording);
  CHECK_EQUAL (before - recording_totals (&recording).samples,
               filter->removed_samples - removed_before);
}

static void
simulate (uint64_t *seed, const struct program *program, double slowdown,
          uint64_t *counts)
{
  for (size_t loop = 0; loop < program->loops; loop++)
    scatter_samples (seed, random_ticks (seed, program->ticks * slowdown),
                     program->skew, counts + loop * program->stride,
                     program->loop_bins);
}

/* Each imports fork, which never runs.  */
static struct program
random_program (uint64_t *seed)
{
  double ticks = 2 * pow (100, random_fraction (seed));
  double skew = 1 + 3 * random_fraction (seed);
  size_t loops = 2 + random_below (seed, 30);
  switch (random_below (seed, 5))
    {
    case 0: /* One hot instruction.  */
      return (struct program){ 1, 1, 0, ticks, 1 };
    case 1: /* One hot loop.  */
      return (struct program){ 1, 2 + random_below (seed, 30), 0, ticks,
                               skew };
    case 2: /* Phases of one instruction, which repeat exactly.  */
      return (struct program){ loops, 1, 8, round (ticks / 4) + 1, 1 };
    case 3: /* Short phases.  */
      return (struct program){ loops, 3, 16, ticks / 20, skew };
    default: /* A large program.  */
      return (struct program){ 1, BINS, 0, ticks, 4 * skew };
    }
}

static void
separate_runs_are_never_taken_for_forks (void)
{
  uint64_t seed = 1, doubtful = 0;
  for (int pair = 0; pair < PAIRS; pair++)
    {
      CLEANUP (fork_filter_deinit) struct fork_filter filter = { 0 };
      struct program program = random_program (&seed);
      uint64_t first[BINS] = { 0 }, second[BINS] = { 0 };
      simulate (&seed, &program, 1, first);
      simulate (&seed, &program, pair % 2 ? 1 : 3 * random_fraction (&seed),
                second);
      add_run (&filter, first, "exit");
      add_run (&filter, second, "exit");
      CHECK_EQUAL (filter.removed_samples, 0);
      doubtful += filter.possible.count;
    }
  /* Many pairs do look like forks, so the test is a hard one.  */
  CHECK (doubtful > PAIRS / 4);
}

/* The parent takes 100 samples before the fork and 50 after it.  */
static uint64_t
removed_from_family (uint64_t *seed, const struct program *start,
                     const char *also_imported)
{
  CLEANUP (fork_filter_deinit) struct fork_filter filter = { 0 };
  uint64_t child[BINS] = { 0 }, parent[BINS];
  simulate (seed, start, 1, child);
  memcpy (parent, child, sizeof parent);
  scatter_samples (seed, 50, 2, parent + BINS / 2, BINS / 2);
  uint64_t place = random_below (seed, 4);
  for (uint64_t i = 0; i < 4; i++)
    add_run (&filter, i == place ? parent : child, also_imported);
  CHECK (filter.proved.count + filter.possible.count == 3);
  return filter.removed_samples;
}

static void
forks_are_found_in_any_order (void)
{
  const struct program loop = { 1, 16, 0, 100, 1 },
                       large = { 1, BINS, 0, 100, 4 };
  uint64_t seed = 2;
  for (int i = 0; i < 200; i++)
    CHECK_EQUAL (removed_from_family (&seed, i % 2 ? &loop : &large, "exit"),
                 300);
}

static void
nothing_is_removed_if_a_child_can_be_sampled (void)
{
  const struct program loop = { 1, 16, 0, 100, 1 };
  uint64_t seed = 3;
  CHECK_EQUAL (removed_from_family (&seed, &loop, "setitimer"), 0);
}

int
main (void)
{
  RUN (separate_runs_are_never_taken_for_forks);
  RUN (forks_are_found_in_any_order);
  RUN (nothing_is_removed_if_a_child_can_be_sampled);
  return 0;
}
