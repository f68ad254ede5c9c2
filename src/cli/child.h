/* Running the user's command, which is never done through a shell.  */

#ifndef GP_GMON_CLI_CHILD_H
#define GP_GMON_CLI_CHILD_H

#include "base/error.h"
#include "base/util.h"

/* What is known of a command once it has ended.  */
struct child
{
  uint64_t cpu_time;   /* In microseconds, of all its processes that ended.  */
  bool left_processes; /* Some that it started are still running.  */
  int stop_signal;     /* One that asked gp-gmon to stop meanwhile; or 0.  */
};

/* Run WORDS, which end with NULL, and fill the zeroed CHILD.  Signals go to
   the command, and not to gp-gmon.  Fail unless it exits with status 0.  If
   IS_DIVERTED, its standard output is standard error.  No other thread may be
   running.  */
struct error *child_run (struct child *child, char *const *words,
                         bool is_diverted);

#endif
