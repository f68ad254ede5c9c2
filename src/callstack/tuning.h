/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Every constant of the estimates.  doc/architecture.md explains the rules,
   and testsuite/cli/test_accuracy.py guards the values.  */

#ifndef GP_GMON_CALLSTACK_TUNING_H
#define GP_GMON_CALLSTACK_TUNING_H

#include <stdint.h>

/* Call sites.  These limits keep the work for each arc constant.  */
enum
{
  CANDIDATE_LIMIT = 16,
  BUCKET_LIMIT = 64,
  SEARCH_BYTES = 512
};

/* Callers from the code.  A call site's weight is the number of samples near
   it, plus a fraction of its function's samples, plus a constant.  */
static const double NEARBY_BYTES = 64;
static const double FUNCTION_SAMPLE_FRACTION = 0.05;
static const double BASE_SITE_WEIGHT = 0.3;

/* The bytes of unsampled code that are searched for callers.  */
static const uint64_t UNSAMPLED_BUDGET = 300000;

/* Threads are started where the time goes.  So in a program that has them, the
   weight of a site that only the main thread runs is multiplied by this.  */
static const double SERIAL_SITE_FACTOR = 0.03;

/* Callbacks that also have recorded calls.  Nothing counts a library's calls,
   so a site that hands over an address stands for this many in each run.  */
enum
{
  THREAD_CALLS = 4,
  CALLBACK_CALLS = 4,
  COMPARISON_CALLS = 1000
};

/* The most references after an address that are searched for its receiver.  */
static const uint64_t REFERENCE_REACH = 64;

/* A prologue ends with its call to mcount, which is at most this long.  */
static const uint64_t MCOUNT_CALL_BYTES = 6;

/* A prologue is far shorter than the time between samples.  It takes at least
   the first number of calls to get a sample there, and typically the second.
 */
static const double MIN_CALLS_PER_SAMPLE = 1e3;
static const double CALLS_PER_SAMPLE = 1e6;

/* The largest share of an edge that has no recorded calls.  */
static const double MAX_SHARE = 1e11;

/* A function without samples inherits a fraction of the weight of its best
   call site.  Clamp that to the maximum, and drop it below the minimum.  */
static const double INHERITED_FRACTION = 0.5;
static const double MAX_UNSAMPLED_WEIGHT = 0.1;
static const double MIN_UNSAMPLED_WEIGHT = 1e-6;

/* Deep recursion.  The evidence is the product of two sigmoids: one of the
   probability of still being in the cycle after LAPS laps, and one of the
   number of recursive calls.  Each is 0.5 at its midpoint.  */
static const double LAPS = 4;
static const double STAY_PROBABILITY_MIDPOINT = 0.1;
static const double RECURSIVE_CALLS_MIDPOINT = 1000;

/* With full evidence of recursion, a walk heads out of the cycle at each step
   with the first probability.  At a certain main loop, it takes the call for
   the long one with the second.  */
static const double OUTWARD_PROBABILITY = 0.5;
static const double LONG_CALL_PROBABILITY = 0.9;

/* Main loops.  A function's strength is the number of calls that it makes for
   each that it receives, clamped to MAX_ITERATIONS, times (size / BODY_UNIT)
   ^ BODY_EXPONENT.  Its size includes a fraction of the size of the functions
   that it calls through a table.  */
static const double MAX_ITERATIONS = 256;
static const double BODY_UNIT = 2800;
static const double BODY_EXPONENT = 3;
static const double TABLE_SIZE_FRACTION = 0.2;

/* The evidence for a main loop is a sigmoid of its strength, times (its score
   / the best score in the cycle) ^ RUNNER_UP_EXPONENT.  */
static const double STRENGTH_MIDPOINT = 50;
static const double RUNNER_UP_EXPONENT = 3;

/* The path to the long call.  Each cost is a negative log-odds.  The last two
   are multiplied by the logarithm of the ratio between a step's count and its
   caller's.  */
static const double COST_OF_REPEATED_ENTRY = 8;
static const double COST_OF_HANDOVER = -30;
static const double COST_OF_STEP = 3;
static const double COST_OF_MORE_CALLS = 7;
static const double COST_OF_FEWER_CALLS = 1.5;

/* How far before a call its arguments are looked for, and how many calls that
   hand over a function are followed.  */
static const uint64_t ARGUMENT_REACH = 256, MAX_HANDOVERS = 8;

/* Walks.  One heads out of the cycle after the first number of steps, and
   takes the likeliest way out after the second number more.  Less than a grain
   over the divisor takes that way at once.  */
static const unsigned ORDINARY_STEPS = 64, OUTWARD_STEPS = 32;
static const uint64_t MIN_WALK_DIVISOR = 4;

/* Stacks.  A metric's total has this many grains, and sharing among callers
   may add this many frames: about 8 MB of them.  */
static const uint64_t GRAINS = 1024, GRAINS_OF_CALLS = 128;
static const double FRAME_BUDGET = 1 << 18;

/* Ranges.  Beyond these limits of the work they get wider.  The bytes are of
   code that is not known to have run.  */
static const uint64_t SMALL_BYTE_BUDGET = 1 << 14, LARGE_BYTE_BUDGET = 2 << 20;
static const uint64_t STEP_BUDGET = 1 << 21, EDGE_LIMIT = 200000;

#endif
