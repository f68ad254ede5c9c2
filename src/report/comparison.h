/* What changed between two tables, as the JSON export wrote them.  Functions
   are paired by their keys.  All values and calls are means per run.  */

#ifndef GP_GMON_REPORT_COMPARISON_H
#define GP_GMON_REPORT_COMPARISON_H

#include "base/json.h"
#include "report/noise.h"

enum side
{
  BEFORE,
  AFTER,
  SIDES
};

/* A number of calls is NAN if it is unknown.  The texts belong to a side.  */
struct compared_function
{
  const char *key, *name;
  struct change self;
  double calls[SIDES];
  bool is_present[SIDES];
};

/* A function as one table has it.  FILE may be NULL.  */
struct side_function
{
  const char *key, *name, *file;
  double mean, deviation, calls;
};

struct comparison_side
{
  const char *name; /* For messages; borrowed.  */
  json_object *table;
  const char *program, *unit; /* The unit of time is "seconds".  */
  uint64_t samples;           /* Of all runs.  */
  struct measurement total;   /* Its sample value is 0 if nothing sampled.  */
  double calls;
  bool has_inlined;
  VECTOR (struct side_function) functions; /* In the table's order.  */
};

/* Zero it, read both sides, and then finish it.  */
struct comparison
{
  struct comparison_side sides[SIDES];
  bool has_values; /* False if only the calls can be compared.  */
  struct change total;

  /* One for each key.  Significant changes come first, the largest leading;
     the others follow by their change in calls.  */
  VECTOR (struct compared_function) functions;
  size_t significant_count;
  text_list warnings;
};

void comparison_deinit (struct comparison *comparison);

/* Read one side from TEXT.  Errors call it NAME.  Only the members that a
   comparison uses are checked, so not the table's edges and lines.  */
struct error *comparison_read (struct comparison *comparison, enum side which,
                               const char *name, const struct bytebuf *text);

/* Fail if the sides have nothing that can be compared.  */
struct error *comparison_finish (struct comparison *comparison);

/* How many more calls FUNCTION gets; 0 if that is unknown.  */
double compared_calls_growth (const struct compared_function *function);

/* Add to REASONS a sentence for each way in which the second side is worse:
   by more than noise, and by more than PERCENT of the first side's total.  */
void comparison_find_regressions (const struct comparison *comparison,
                                  double percent, text_list *reasons);

#endif
