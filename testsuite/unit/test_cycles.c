/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Inclusive times in cycles, on graphs whose true times are known.  */

#include "simulated_run.h"
#include "stack_trial.h"

static void
a_shallow_cycle_is_shared_by_its_entries (void)
{
  enum
  {
    RARE,
    COMMON,
    EVEN,
    ODD,
    COUNT
  };
  CLEANUP (trial_deinit) struct trial trial = { 0 };
  add_nodes (&trial, COUNT);
  add_edge (&trial, RARE, EVEN, 100);
  add_edge (&trial, COMMON, EVEN, 300);
  add_edge (&trial, EVEN, ODD, 2000);
  add_edge (&trial, ODD, EVEN, 1800);
  add_time (&trial, EVEN, 1000000);
  add_time (&trial, ODD, 1000000);
  run (&trial);
  CHECK (fabs (percent_under (&trial, RARE, METRIC_TIME) - 25) < 2);
  CHECK (percent_under (&trial, ODD, METRIC_TIME) > 70);
}

/* A tree-walking interpreter, whose script is one loop.  */
static void
a_loop_that_makes_the_calls_has_the_time (void)
{
  enum
  {
    RUN_SCRIPT,
    EVALUATE,
    LOOP,
    ADD,
    COUNT
  };
  CLEANUP (trial_deinit) struct trial trial = { 0 };
  add_nodes (&trial, COUNT);
  add_edge (&trial, RUN_SCRIPT, EVALUATE, 1);
  add_edge (&trial, EVALUATE, LOOP, 1);
  add_edge (&trial, LOOP, EVALUATE, 100000);
  add_edge (&trial, EVALUATE, ADD, 200000);
  add_edge (&trial, ADD, EVALUATE, 200000);
  add_edge (&trial, ADD, EVALUATE, 200000);
  add_time (&trial, EVALUATE, 1000000);
  run (&trial);
  CHECK (percent_under (&trial, LOOP, METRIC_TIME) >= 97);
  CHECK (percent_under (&trial, LOOP, METRIC_CALLS) >= 97);
}

/* Nearly every call of this bytecode interpreter is from a sort, and the
   parser enters it more often than the script does.  */
static void
an_interpreter_is_not_under_its_callbacks (void)
{
  enum
  {
    PARSE,
    RUN_SCRIPT,
    INTERPRET,
    CALL,
    SORT,
    COUNT
  };
  CLEANUP (trial_deinit) struct trial trial = { 0 };
  add_nodes (&trial, COUNT);
  trial.graph.nodes.items[INTERPRET].end += 50000;
  add_edge (&trial, PARSE, INTERPRET, 5);
  add_edge (&trial, RUN_SCRIPT, INTERPRET, 1);
  add_edge (&trial, INTERPRET, CALL, 3000000);
  add_edge (&trial, CALL, SORT, 50);
  add_edge (&trial, SORT, INTERPRET, 1000000);
  add_time (&trial, INTERPRET, 1000000);
  run (&trial);
  CHECK (percent_under (&trial, RUN_SCRIPT, METRIC_TIME) >= 97);
  CHECK (percent_under (&trial, SORT, METRIC_TIME) <= 30);
}

static void
a_cycle_without_entry_hangs_from_its_rarest_member (void)
{
  CLEANUP (trial_deinit) struct trial trial = { 0 };
  add_nodes (&trial, 3);
  add_edge (&trial, 0, 1, 2);
  add_edge (&trial, 1, 2, 50);
  add_edge (&trial, 2, 0, 50);
  add_time (&trial, 0, 1000);
  run (&trial);
  CHECK_EQUAL (trial.root_time[1], 1000);
}

/* Two callers enter ROW, and one of CELL's calls leads back to it.  */
static void
one_recursive_call_changes_little (void)
{
  enum
  {
    INIT,
    WORK,
    ROW,
    CELL,
    COUNT
  };
  for (uint64_t rows = 1; rows < 40; rows++)
    {
      CLEANUP (trial_deinit) struct trial trial = { 0 };
      add_nodes (&trial, COUNT);
      add_edge (&trial, INIT, ROW, 1);
      add_edge (&trial, WORK, ROW, rows);
      add_edge (&trial, ROW, CELL, 1000 * (rows + 1) + 1);
      add_edge (&trial, CELL, ROW, 1);
      add_time (&trial, CELL, 1000000);
      run (&trial);
      double due = 100 / (double)(rows + 1);
      CHECK (fabs (percent_under (&trial, INIT, METRIC_TIME) - due) < 0.5);
    }
}

static void
successive_choices_are_independent (void)
{
  enum
  {
    X,
    Y,
    B,
    P,
    Q,
    M,
    COUNT
  };
  CLEANUP (trial_deinit) struct trial trial = { 0 };
  add_nodes (&trial, COUNT);
  for (uint32_t side = 0; side < 2; side++)
    {
      add_edge (&trial, X + side, B, 1000);
      add_edge (&trial, B, P + side, 1000);
      add_edge (&trial, P + side, M, 1000);
    }
  add_edge (&trial, M, B, 1);
  add_time (&trial, M, 1000000);
  run (&trial);
  uint64_t time[COUNT][COUNT] = { 0 };
  const struct uid_table *stacks = &trial.profile.stacks;
  VECTOR_FOR_EACH (sample, &trial.profile.samples)
    if (sample->metric == METRIC_TIME)
      {
        const struct frame *caller = uid_table_frame (stacks, sample->callers),
                           *root = caller;
        while (root->parent != STACK_EMPTY)
          root = uid_table_frame (stacks, root->parent);
        time[node_at (root->address)][node_at (caller->address)]
            += sample->value;
      }
  for (uint32_t i = 0; i < 4; i++)
    CHECK (time[X + i / 2][P + i % 2] - 245000 < 10000);
}

/* Two entries, each used once, lead to one main loop.  On the long way each
   function makes one call for each of its own; on the short way, NEAR makes
   CALLS for its 10.  */
static double
percent_by_long_way (uint64_t calls)
{
  enum
  {
    SHORT_WAY,
    LONG_WAY,
    NEAR,
    FAR,
    STEP,
    LOOP,
    EVALUATE,
    ADD,
    COUNT
  };
  CLEANUP (trial_deinit) struct trial trial = { 0 };
  add_nodes (&trial, COUNT);
  add_edge (&trial, SHORT_WAY, NEAR, 1);
  add_edge (&trial, LONG_WAY, FAR, 1);
  add_edge (&trial, EVALUATE, NEAR, 9);
  add_edge (&trial, EVALUATE, FAR, 9);
  add_edge (&trial, NEAR, LOOP, calls);
  add_edge (&trial, FAR, STEP, 10);
  add_edge (&trial, STEP, LOOP, 10);
  add_edge (&trial, LOOP, EVALUATE, 1000000);
  add_edge (&trial, EVALUATE, ADD, 1000000);
  add_edge (&trial, ADD, EVALUATE, 1000000);
  add_time (&trial, ADD, 1000000);
  run (&trial);
  return percent_under (&trial, LONG_WAY, METRIC_TIME);
}

static void
the_way_to_the_main_loop_is_short_and_has_no_loops (void)
{
  CHECK (fabs (percent_by_long_way (10) - 5) < 2);
  CHECK (fabs (percent_by_long_way (15) - 46) < 3);
  CHECK (percent_by_long_way (30) > 95);
}

/* However deep the recursion, and whatever loops there are.  */
static void
recorded_stacks_share_by_count (void)
{
  enum
  {
    ONCE,
    OFTEN,
    EVALUATE,
    LOOP,
    COUNT
  };
  CLEANUP (trial_deinit) struct trial trial = { .mode = STACKS_RECORDED };
  add_nodes (&trial, COUNT);
  add_edge (&trial, ONCE, EVALUATE, 1);
  add_edge (&trial, OFTEN, EVALUATE, 3);
  add_edge (&trial, EVALUATE, LOOP, 10);
  add_edge (&trial, LOOP, EVALUATE, 1000000);
  add_time (&trial, EVALUATE, 1000000);
  run (&trial);
  CHECK (fabs (percent_under (&trial, ONCE, METRIC_TIME) - 25) < 1);
}

/* Each count is multiplied by FACTOR, and then moved by up to JITTER per
 * mille. */
static double *
estimate (const struct simulated_run *program, enum stack_mode mode,
          uint64_t factor, uint64_t jitter, uint64_t *seed)
{
  CLEANUP (trial_deinit) struct trial trial = { .mode = mode };
  add_nodes (&trial, program->function_count);
  for (uint32_t i = 0; i < program->site_count; i++)
    {
      const struct simulated_site *site = &program->sites[i];
      uint64_t calls = site->calls * (site->caller ? factor : 1);
      if (calls)
        add_edge (&trial, site->caller, site->callee,
                  calls + calls * random_below (seed, jitter + 1) / 1000);
    }
  for (uint32_t function = 1; function < program->function_count; function++)
    add_time (&trial, function,
              program->cost[function] * program->calls[function]);
  run (&trial);
  return inclusive_shares (&trial, METRIC_TIME);
}

static void
generated_programs_are_estimated_well (void)
{
  enum
  {
    PROGRAMS = 60
  };
  double sum = 0;
  for (uint64_t round = 0, seed = 1; round < PROGRAMS; round++)
    {
      struct simulated_run program;
      simulated_run_init (&program, &seed);
      AUTO_FREE double *found
          = estimate (&program, STACKS_INFERRED, 1, 0, &seed);
      AUTO_FREE double *by_count
          = estimate (&program, STACKS_RECORDED, 1, 0, &seed);
      double wrong = 0, all = 0;
      for (uint32_t i = 0; i < program.function_count; i++)
        {
          double due = (double)program.inclusive[i] / (double)program.clock;
          /* If a function was called twice and one call recursed, no count
             says which, so even sharing by count can be that far off.  */
          CHECK (fabs (found[i] - due)
                 < fmax (0.2, fabs (by_count[i] - due) + 0.01));
          wrong += fabs (found[i] - due);
          all += due;
        }
      sum += wrong / all;
    }
  CHECK (sum / PROGRAMS < 0.03);
}

/* Multiplying the inner counts takes the programs from no evidence of a main
   loop, through the range where it sets in, to full evidence.  */
static void
small_changes_of_counts_make_small_changes (void)
{
  enum
  {
    TWO_PER_CENT = 20
  };
  double worst = 0;
  for (uint64_t round = 0, seed = 2; round < 40; round++)
    {
      struct simulated_run program;
      simulated_run_init (&program, &seed);
      for (uint64_t factor = 1; factor < 100000; factor *= 4)
        {
          AUTO_FREE double *before
              = estimate (&program, STACKS_INFERRED, factor, 0, &seed);
          AUTO_FREE double *after = estimate (&program, STACKS_INFERRED,
                                              factor, TWO_PER_CENT, &seed);
          for (uint32_t i = 0; i < program.function_count; i++)
            worst = fmax (worst, fabs (before[i] - after[i]));
        }
    }
  printf ("largest change %.1f%%\n", 100 * worst);
  CHECK (worst < 0.08);
}

int
main (void)
{
  RUN (a_shallow_cycle_is_shared_by_its_entries);
  RUN (a_loop_that_makes_the_calls_has_the_time);
  RUN (an_interpreter_is_not_under_its_callbacks);
  RUN (a_cycle_without_entry_hangs_from_its_rarest_member);
  RUN (one_recursive_call_changes_little);
  RUN (successive_choices_are_independent);
  RUN (the_way_to_the_main_loop_is_short_and_has_no_loops);
  RUN (recorded_stacks_share_by_count);
  RUN (generated_programs_are_estimated_well);
  RUN (small_changes_of_counts_make_small_changes);
  return 0;
}
