/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Generated programs, run call by call, so that their true inclusive times are
   known.  They have loops and a few rare recursive calls, and a call's cost
   does not depend on its caller.  */

#ifndef GP_GMON_TESTSUITE_SIMULATED_RUN_H
#define GP_GMON_TESTSUITE_SIMULATED_RUN_H

#include "check.h"

enum
{
  MOST_FUNCTIONS = 40,
  MOST_SITES = 4 * MOST_FUNCTIONS,
  FEWEST_CALLS = 2000,
  MOST_CALLS = 100000
};

/* Once in ODDS runs of its caller, it makes TURNS calls.  */
struct simulated_site
{
  uint32_t caller, callee;
  uint64_t odds, turns, calls;
};

/* Function 0 is called once.  */
struct simulated_run
{
  uint32_t function_count, site_count;
  struct simulated_site sites[MOST_SITES];
  uint64_t cost[MOST_FUNCTIONS], calls[MOST_FUNCTIONS];
  uint64_t inclusive[MOST_FUNCTIONS], active[MOST_FUNCTIONS];
  uint64_t clock, total_calls;
};

/* NOLINTBEGIN(misc-no-recursion): the limit on calls bounds the depth.  */
static inline void
simulate_call (struct simulated_run *run, uint32_t function, uint64_t *seed)
{
  uint64_t start = run->clock;
  if (++run->total_calls > MOST_CALLS || run->active[function] > 50)
    {
      run->total_calls = MOST_CALLS + 1;
      return;
    }
  run->calls[function]++;
  run->active[function]++;
  run->clock += run->cost[function];
  for (struct simulated_site *site = run->sites;
       site < run->sites + run->site_count; site++)
    if (site->caller == function && !random_below (seed, site->odds))
      for (uint64_t turn = 0; turn < site->turns; turn++, site->calls++)
        simulate_call (run, site->callee, seed);
  if (!--run->active[function])
    run->inclusive[function] += run->clock - start;
}
/* NOLINTEND(misc-no-recursion) */

/* Return whether the run had a suitable length.  */
static inline bool
simulate (struct simulated_run *run, uint64_t *seed)
{
  memset (run->calls, 0, sizeof run->calls);
  memset (run->inclusive, 0, sizeof run->inclusive);
  run->clock = run->total_calls = 0;
  for (uint32_t i = 0; i < run->site_count; i++)
    run->sites[i].calls = 0;
  simulate_call (run, 0, seed);
  return run->total_calls >= FEWEST_CALLS && run->total_calls <= MOST_CALLS;
}

static inline void
generate_loops (struct simulated_run *run, uint64_t *seed)
{
  static const uint64_t turns[] = { 1, 1, 1, 1, 2, 3, 5, 10, 30, 200 };
  *run = (struct simulated_run){ .function_count
                                 = 8 + (uint32_t)random_below (seed, 33) };
  for (uint32_t callee = 1; callee < run->function_count; callee++)
    {
      run->cost[callee] = 100 + random_below (seed, 10000);
      for (uint64_t i = 1 + random_below (seed, 3); i > 0; i--)
        run->sites[run->site_count++] = (struct simulated_site){
          (uint32_t)random_below (seed, callee), callee, 1,
          turns[random_below (seed, ARRAY_SIZE (turns))], 0
        };
    }
}

/* Each leads back to one of its function's callers, or to one of theirs, and
   is made about once for every two to eight calls of that.  */
static inline uint64_t
add_recursion (struct simulated_run *run, uint64_t *seed)
{
  uint32_t forward = run->site_count;
  for (uint64_t i = 1 + random_below (seed, 4); i > 0; i--)
    {
      const struct simulated_site *site
          = &run->sites[random_below (seed, forward)];
      uint32_t caller = site->callee, callee = site->caller;
      for (uint32_t up = forward; up-- > 0;)
        if (run->sites[up].callee == callee && run->sites[up].caller
            && random_below (seed, 2))
          callee = run->sites[up].caller;
      if (callee)
        run->sites[run->site_count++] = (struct simulated_site){
          caller, callee,
          (2 + random_below (seed, 7))
              * (1 + run->calls[caller] / run->calls[callee]),
          1, 0
        };
    }
  return run->site_count - forward;
}

static inline bool
has_recursed (const struct simulated_run *run)
{
  for (uint32_t i = 0; i < run->site_count; i++)
    if (run->sites[i].callee < run->sites[i].caller && run->sites[i].calls)
      return true;
  return false;
}

static inline void
simulated_run_init (struct simulated_run *run, uint64_t *seed)
{
  do
    generate_loops (run, seed);
  while (!simulate (run, seed) || !add_recursion (run, seed)
         || !simulate (run, seed) || !has_recursed (run));
}

#endif
