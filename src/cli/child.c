#include "cli/child.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "cli/signals.h"
#include "model/profile.h"

/* MASK is the command's mask of signals.  */
static struct error *
start (char *const *words, bool is_diverted, const sigset_t *mask, pid_t *pid)
{
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  sigset_t defaults;
  sigemptyset (&defaults);
  sigaddset (&defaults, SIGXFSZ);
  posix_spawn_file_actions_init (&actions);
  posix_spawnattr_init (&attributes);
  posix_spawnattr_setsigmask (&attributes, mask);
  posix_spawnattr_setsigdefault (&attributes, &defaults);
  posix_spawnattr_setflags (&attributes,
                            POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  int cause = is_diverted ? posix_spawn_file_actions_adddup2 (
                  &actions, STDERR_FILENO, STDOUT_FILENO)
                          : 0;
  if (!cause)
    cause
        = posix_spawnp (pid, words[0], &actions, &attributes, words, environ);
  posix_spawn_file_actions_destroy (&actions);
  posix_spawnattr_destroy (&attributes);
  errno = cause;
  return cause ? error_errno ("%s: cannot run", words[0]) : NULL;
}

/* Reap WANTED, or any child for -1, if it has ended.  Return as wait4 does. */
static pid_t
reap (struct child *child, pid_t wanted, int *status)
{
  struct rusage usage;
  pid_t pid = wait4 (wanted, status, WNOHANG, &usage);
  if (pid > 0)
    child->cpu_time
        += (uint64_t)((usage.ru_utime.tv_sec + usage.ru_stime.tv_sec)
                          * MICROSECONDS_PER_SECOND
                      + usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
  return pid;
}

/* The terminal sends its keys' signals to the command as well.  */
static void
pass_on_signal (struct child *child, pid_t pid, const sigset_t *awaited)
{
  siginfo_t info;
  int number = sigwaitinfo (awaited, &info);
  if (number < 0 || number == SIGCHLD)
    return;
  if (info.si_code != SI_KERNEL || (number != SIGINT && number != SIGQUIT))
    kill (pid, number);
  if (number != SIGUSR1 && number != SIGUSR2)
    child->stop_signal = number;
}

/* With ADOPTS, every child is the command's: its orphans come to gp-gmon.  */
static struct error *
await (struct child *child, const char *name, pid_t pid,
       const sigset_t *awaited, bool adopts)
{
  int status;
  pid_t ended;
  while ((ended = reap (child, adopts ? -1 : pid, &status)) != pid)
    if (ended < 0)
      return error_errno ("%s: cannot wait for it", name);
    else if (ended == 0)
      pass_on_signal (child, pid, awaited);
  while (adopts && (ended = reap (child, -1, NULL)) > 0)
    continue;
  child->left_processes = ended == 0;
  if (status == 0)
    return NULL;
  return error_advise (
      WIFSIGNALED (status)
          ? error_new ("%s was killed by signal %d (%s)", name,
                       WTERMSIG (status), strsignal (WTERMSIG (status)))
          : error_new ("%s failed with status %d", name, WEXITSTATUS (status)),
      "Only a command that ends with status 0 is converted", NULL);
}

struct error *
child_run (struct child *child, char *const *words, bool is_diverted)
{
  sigset_t awaited = *signals_handled (), mask;
  sigaddset (&awaited, SIGCHLD);
  sigprocmask (SIG_BLOCK, &awaited, &mask);

  /* If SIGCHLD were ignored, the kernel would discard the CPU time.  */
  signal (SIGCHLD, SIG_DFL);

  /* A shell leaves children of its own to a command, as in "> >(tee log)".  */
  siginfo_t any;
  bool adopts = waitid (P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) != 0
                && prctl (PR_SET_CHILD_SUBREAPER, 1) == 0;
  pid_t pid = 0;
  struct error *err = signals_caught ()
                          ? error_new ("interrupted")
                          : start (words, is_diverted, &mask, &pid);
  if (!err)
    err = await (child, words[0], pid, &awaited, adopts);
  sigprocmask (SIG_SETMASK, &mask, NULL);
  return err;
}
