/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The experiment and the exports of one conversion.  Either all of them are
   put in place, or nothing changes.  */

#ifndef GP_GMON_CONVERT_OUTPUTS_H
#define GP_GMON_CONVERT_OUTPUTS_H

#include "convert/export_files.h"
#include "experiment/experiment.h"

/* What to do about a name that is taken.  */
enum naming
{
  NAMING_KEEP,   /* Take the next number if it has one, or else refuse.  */
  NAMING_NEXT,   /* Take the next number even if the name is free.  */
  NAMING_REPLACE /* Replace an experiment or a symbolic link.  */
};

/* Where the experiment goes.  */
struct destination
{
  char *path; /* After the commit, the name that was really used.  */
  enum naming naming;
  struct staging staging;
};

/* Each name is NULL if that output is not wanted.  */
struct output_names
{
  const char *experiment;
  enum naming naming;
  const char *exports[EXPORT_COUNT];
};

struct outputs
{
  struct destination experiment; /* Without a path if it is not wanted.  */
  struct export_files exports;
};

/* Fill the zeroed OUTPUTS.  Fail early if a name will not do, or if writing to
   it would lose one of INPUTS.  */
struct error *outputs_init (struct outputs *outputs,
                            const struct output_names *names,
                            const text_list *inputs);

/* This removes all that was not committed.  */
void outputs_deinit (struct outputs *outputs);

/* Write TABLE's profile under temporary names.  This does all the slow work.
 */
struct error *outputs_stage (struct outputs *outputs,
                             const struct table *table, bool with_code);

struct error *outputs_commit (struct outputs *outputs, text_list *warnings);

/* Write TABLE's experiment, with the table itself, as experiment_write does.
 */
struct error *outputs_write_experiment (const struct table *table,
                                        bool with_code, int dir, int shared);

#endif
