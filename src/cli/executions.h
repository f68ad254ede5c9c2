/* SPDX-License-Identifier: GPL-3.0-or-later */
/* --run: the executions of a command, and the profiles that they leave in a
   private folder.  All the processes of one execution are one run.  */

#ifndef GP_GMON_CLI_EXECUTIONS_H
#define GP_GMON_CLI_EXECUTIONS_H

#include "cli/options.h"
#include "convert/convert.h"

struct execution
{
  char *folder;
  text_list profiles;  /* Paths in the folder, in order of process id.  */
  uint64_t cpu_time;   /* In microseconds, of all its processes that ended.  */
  bool left_processes; /* Some that it started are still running.  */
  int stop_signal;     /* One that asked gp-gmon to stop meanwhile; or 0.  */
};

struct executions
{
  char *folder;
  VECTOR (struct execution) list;
  text_list added; /* The paths that a conversion has taken.  */
};

/* Set PROGRAM to the path of the profiled executable: the operand, or else the
   one that the command starts.  The caller frees it, also after a failure.  */
struct error *executions_find_program (const struct options *options,
                                       char **program);

/* Run the command of OPTIONS as often as they ask, and fill the zeroed
   EXECUTIONS.  One that leaves no profile is the last.  If IS_DIVERTED, the
   command's standard output is standard error.  */
struct error *executions_run (struct executions *executions,
                              const struct options *options, bool is_diverted);

/* Add the profiles of PROGRAM to CONVERSION.  Fail if a run has none.  */
struct error *executions_add (struct executions *executions,
                              struct conversion *conversion,
                              const struct image *program,
                              const struct settings *settings);

/* Remove the profiles that were added if they ARE_CONVERTED, name the folder
   if it still holds any, and release EXECUTIONS.  */
void executions_finish (struct executions *executions, bool are_converted);

#endif
