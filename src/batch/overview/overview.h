/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One page for a whole output tree.  It is made from what the tree holds and
   not from what this run did, so earlier runs and other processes count too.
   Failures leave no experiment, so the tree has a file that lists them.  */

#ifndef GP_GMON_BATCH_OVERVIEW_OVERVIEW_H
#define GP_GMON_BATCH_OVERVIEW_OVERVIEW_H

#include "base/json.h"
#include "batch/batch.h"
#include "batch/overview/run_name.h"

struct overview
{
  const struct batch_job *job;
  const char *file;
  struct name_rule rule;
  text_list lines; /* For the terminal, once it is finished.  */

  /* For each profile so far: its remark, or null.  NULL if no remarks are
     kept.  */
  json_object *results;
};

/* Fill the zeroed OVERVIEW.  Fail early if FILE will not do.  It is NULL if no
   page is wanted; a list of failures from earlier runs is still kept true.
   SERIES is the value of --series, or NULL.  */
struct error *overview_init (struct overview *overview,
                             const struct batch_job *job, const char *file,
                             const char *series);
void overview_deinit (struct overview *overview);

void overview_add (struct overview *overview,
                   const struct batch_result *result);

/* Write the page, after a batch that has dealt with all of its paths.  */
struct error *overview_finish (struct overview *overview);

#endif
