/* Every constant of the estimates.  doc/architecture.md explains the rules,
   and testsuite/cli/test_accuracy.py guards the values.  */

#ifndef GP_GMON_CALLSTACK_TUNING_H
#define GP_GMON_CALLSTACK_TUNING_H

/* Callers from the code.  A call site's weight is in samples: those within so
   many bytes of it, a share of its function's, and a little more.  */
static const double NEARBY_BYTES = 64;
static const double SHARE_OF_FUNCTION = 0.05;
static const double COLD_SITE = 0.3;

/* A function without samples has this share of the weight of its best call
   site, but no more than the most.  With less than the least, it is ignored.
 */
static const double SHARE_OF_SITE = 0.5;
static const double MOST_UNSAMPLED = 0.1;
static const double LEAST_UNSAMPLED = 1e-6;

/* Deep recursion.  The evidence is half at this chance of staying in a cycle
   for so many laps, and half at so many recursive calls.  */
static const double LAPS = 4;
static const double TELLING_CHANCE = 0.1;
static const double TELLING_RECURSIONS = 1000;

/* At each step with full evidence of recursion: the chance to head outward
   and, in a certain main loop, the chance that the call is the long one.  */
static const double CHANCE_OF_OUTWARD = 0.5;
static const double CHANCE_OF_LONG_CALL = 0.9;

/* Main loops.  Strength is the calls that a function makes for each of its
   own, up to the most, times a power of its size in these units.  A share of
   the size of what it calls through pointers counts as its own.  */
static const double MOST_TURNS = 256;
static const double BODY_UNIT = 2800;
static const double BODY_POWER = 3;
static const double SHARE_OF_TABLE = 0.2;

/* The evidence is half at this strength.  A lesser loop's is multiplied by a
   power of its score over the best one's.  */
static const double TELLING_STRENGTH = 50;
static const double RIVALRY = 3;

/* The path to the long call.  Each cost is minus the logarithm of odds.  The
   last two are multiplied by the logarithm of how far a step's count is above
   or below its caller's.  */
static const double COST_OF_REPEATED_ENTRY = 8;
static const double COST_OF_HANDOVER = -30;
static const double COST_OF_STEP = 3;
static const double COST_OF_MORE_CALLS = 7;
static const double COST_OF_FEWER_CALLS = 1.5;

/* Rise smoothly from 0 to 1, passing one half where VALUE is TELLING.  */
static inline double
by_degrees (double value, double telling)
{
  return value * value / (value * value + telling * telling);
}

#endif
