/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The part of a profile's path that names its run: a date, or whatever the
   user's --series matches.  */

#ifndef GP_GMON_BATCH_OVERVIEW_RUN_NAME_H
#define GP_GMON_BATCH_OVERVIEW_RUN_NAME_H

#include <regex.h>

#include "base/error.h"

enum path_part
{
  PART_DAY,
  PART_DATE,
  PART_DATE_AND_HASH,
  PART_CONTAINER,
  PART_ENDING,
  PART_NUMBERS,
  PART_DAY_FIRST,
  PART_CUSTOM
};

struct name_rule
{
  regex_t regexes[PART_CUSTOM + 1];
  size_t count;        /* Of those that are compiled.  */
  enum path_part part; /* The one that names a run.  */
};

/* Fill the zeroed RULE.  CUSTOM is the value of --series, or NULL.  */
struct error *name_rule_init (struct name_rule *rule, const char *custom);
void name_rule_deinit (struct name_rule *rule);

struct run_name
{
  char *text;    /* It is empty if the path has no name.  */
  char *pattern; /* The path, with "*" for the name.  */

  /* Names whose keys are equal up to the first digit are ordered by
     strverscmp.  The key is empty if the name gives no order.  */
  char *order_key;
};

/* Fill NAME, taking each match of PART in PATH as a piece of it.  */
void run_name_init (struct run_name *name, const struct name_rule *rule,
                    enum path_part part, const char *path);
void run_name_deinit (struct run_name *name);

#endif
