/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a finished comparison means.  Only its total makes a verdict; functions
   and calls explain one.  */

#ifndef GP_GMON_REPORT_VERDICT_H
#define GP_GMON_REPORT_VERDICT_H

#include "report/comparison.h"

enum trend
{
  TREND_NONE,
  TREND_SLOWER,
  TREND_FASTER,
  TREND_SHIFTED, /* Functions changed, but the total did not.  */
  TREND_UNKNOWN  /* The total may say nothing about the whole run.  */
};

/* The values are the exit statuses.  */
enum gate_status
{
  GATE_PASSED = 0,
  GATE_FAILED = 2,
  GATE_UNDECIDED = 3
};

struct verdict
{
  enum trend trend;
  const char *measure; /* Such as "CPU time"; NULL if there are only calls.  */
  char *doubt;         /* Why the trend is unknown; or NULL.  */
  char *text;          /* A few sentences.  */

  /* Set by verdict_gate.  */
  double threshold; /* In percent.  */
  enum gate_status status;
  char *reason; /* For STATUS, without a full stop; NULL without a gate.  */
};

/* Fill the zeroed VERDICT.  */
void verdict_init (struct verdict *verdict,
                   const struct comparison *comparison,
                   struct name_cache *names);
void verdict_deinit (struct verdict *verdict);

/* Decide whether the total grew by more than THRESHOLD percent.  */
void verdict_gate (struct verdict *verdict,
                   const struct comparison *comparison, double threshold);

/* The name of TREND in JSON, such as "slower".  */
const char *trend_name (enum trend trend);

/* Return a phrase such as "the mean of 5 files with 300 samples".  The caller
   frees it.  */
char *verdict_describe_side (const struct comparison_side *side);

#endif
