/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What changed between two sides, each of which is a saved table or a list of
   them.  All values and calls are means per run.  */

#ifndef GP_GMON_REPORT_COMPARISON_H
#define GP_GMON_REPORT_COMPARISON_H

#include "model/moments.h"
#include "report/noise.h"
#include "report/saved_table.h"

enum side
{
  BEFORE,
  AFTER,
  SIDES
};

/* The functions of one key; or those of one short name, if the key is on one
   side only.  NAN means unknown.  The texts belong to the tables.  */
struct compared_function
{
  const char *key, *name, *file;
  struct change self;
  double calls[SIDES];

  /* The first of its functions on each side, or NULL.  */
  const struct saved_function *first[SIDES];
  struct moments spread[SIDES]; /* Between the tables of a side.  */
  size_t number;                /* Its place before sorting.  */
};

struct comparison_side
{
  const char *name; /* Of the latest table, for messages; borrowed.  */
  VECTOR (const struct saved_table *) tables;
  const struct saved_table *latest;
  uint64_t samples;                /* Of all runs.  */
  struct measurement sampled, cpu; /* The mean of CPU is NAN if unknown.  */
  double calls;
};

/* Zero it, add the tables, and then finish it.  */
struct comparison
{
  /* For one comparison of a series: how many the series has in all, and
     whether a side with few runs may be taken to vary as the other does.  */
  size_t comparison_count;
  bool is_one_machine;

  struct comparison_side sides[SIDES];
  bool has_values;       /* False if only the calls can be compared.  */
  bool has_cpu;          /* Whether both sides have their CPU time.  */
  struct change sampled; /* The sum of the self values.  */
  struct change total;   /* The CPU time if HAS_CPU, and otherwise SAMPLED.  */

  /* Significant changes come first, the largest leading; the others follow by
     their change in calls.  */
  VECTOR (struct compared_function) functions;
  size_t significant_count;
  struct map keys; /* From the key of any function to its entry above.  */
  text_list warnings;
};

void comparison_deinit (struct comparison *comparison);

/* Add TABLE, which is borrowed.  If a side gets several, each is one run.  */
void comparison_add (struct comparison *comparison, enum side which,
                     const char *name, const struct saved_table *table);

/* Fail if the sides have nothing that can be compared.  */
struct error *comparison_finish (struct comparison *comparison,
                                 struct name_cache *names);

/* What one sample adds to the mean of the finer side.  */
double comparison_step (const struct comparison *comparison);

/* How many more calls FUNCTION gets; 0 if that is unknown.  */
double compared_calls_growth (const struct compared_function *function);

/* Whether WHICH side is known not to have run FUNCTION.  One whose calls are
   not counted may have run without being sampled.  */
bool compared_is_absent (const struct compared_function *function,
                         enum side which);

#endif
