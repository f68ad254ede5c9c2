/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/executions.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "cli/commands.h"
#include "cli/print.h"
#include "cli/signals.h"
#include "match/runtime.h"
#include "program/symbols.h"

/* Return the file that starting NAME runs, or NULL.  */
static char *
search_path (const char *name)
{
  if (strchr (name, '/'))
    return xstrdup (name);
  const char *path = getenv ("PATH");
  AUTO_FREE char *folders = xstrdup (path ? path : "/bin:/usr/bin");
  for (char *rest = folders, *folder; (folder = strsep (&rest, ":"));)
    {
      struct stat status;
      char *file = concat (*folder ? folder : ".", "/", name, NULL);
      if (stat (file, &status) == 0 && S_ISREG (status.st_mode)
          && access (file, X_OK) == 0)
        return file;
      free (file);
    }
  return NULL;
}

struct error *
executions_find_program (const struct options *options, char **program)
{
  const char *name = options->command[0];
  *program = options->operand_count ? xstrdup (options->operands[0])
                                    : search_path (name);
  if (!*program)
    return error_advise (
        error_new ("%s: no such command", name),
        "For a program in this folder, put ./ before its name", NULL);
  if (access (*program, R_OK) != 0)
    return error_errno ("%s", *program);
  if (!symbols_is_program (*program))
    return error_advise (error_new ("%s is not a compiled program", *program),
                         "Name the profiled executable before --run", NULL);
  return NULL;
}

/* The path is absolute, since the command may change its directory.  */
static struct error *
make_folder (struct executions *executions)
{
  const char *parent = getenv ("TMPDIR");
  parent = parent && *parent ? parent : P_tmpdir;
  AUTO_FREE char *real = realpath (parent, NULL);
  AUTO_FREE char *folder
      = real ? concat (real, "/gp-gmon-XXXXXX", NULL) : NULL;
  if (!folder || !mkdtemp (folder))
    return error_errno ("%s (TMPDIR): cannot create a folder for the profiles",
                        parent);
  executions->folder = xstrdup (folder);
  return NULL;
}

static struct error *
list_profiles (const char *folder, text_list *paths)
{
  AUTO_FREE struct dirent **entries = NULL;
  int count = scandir (folder, &entries, NULL, versionsort);
  for (int i = 0; i < count; free (entries[i++]))
    if (entries[i]->d_name[0] != '.')
      text_list_add (paths, "%s/%s", folder, entries[i]->d_name);
  return count < 0 ? error_errno ("%s: cannot read", folder) : NULL;
}

/* Start WORDS without a shell, and with this MASK of signals.  If IS_DIVERTED,
   its standard output is standard error.  */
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
reap (struct execution *run, pid_t wanted, int *status)
{
  struct rusage usage;
  pid_t pid = wait4 (wanted, status, WNOHANG, &usage);
  if (pid > 0)
    run->cpu_time
        += (uint64_t)((usage.ru_utime.tv_sec + usage.ru_stime.tv_sec)
                          * MICROSECONDS_PER_SECOND
                      + usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
  return pid;
}

/* The terminal sends its keys' signals to the command as well.  */
static void
pass_on_signal (struct execution *run, pid_t pid, const sigset_t *awaited)
{
  siginfo_t info;
  int number = sigwaitinfo (awaited, &info);
  if (number < 0 || number == SIGCHLD)
    return;
  if (info.si_code != SI_KERNEL || (number != SIGINT && number != SIGQUIT))
    kill (pid, number);
  if (number != SIGUSR1 && number != SIGUSR2)
    run->stop_signal = number;
}

/* With ADOPTS, every child is the command's: its orphans come to gp-gmon.  */
static struct error *
await (struct execution *run, const char *name, pid_t pid,
       const sigset_t *awaited, bool adopts)
{
  int status;
  pid_t ended;
  while ((ended = reap (run, adopts ? -1 : pid, &status)) != pid)
    if (ended < 0)
      return error_errno ("%s: cannot wait for it", name);
    else if (ended == 0)
      pass_on_signal (run, pid, awaited);
  while (adopts && (ended = reap (run, -1, NULL)) > 0)
    continue;
  run->left_processes = ended == 0;
  if (status == 0)
    return NULL;
  return error_advise (
      WIFSIGNALED (status)
          ? error_new ("%s was killed by signal %d (%s)", name,
                       WTERMSIG (status), strsignal (WTERMSIG (status)))
          : error_new ("%s failed with status %d", name, WEXITSTATUS (status)),
      "Only a command that ends with status 0 is converted", NULL);
}

/* Signals go to the command, and not to gp-gmon, which has no threads yet.  */
static struct error *
run_command (struct execution *run, char *const *words, bool is_diverted)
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
    err = await (run, words[0], pid, &awaited, adopts);
  sigprocmask (SIG_SETMASK, &mask, NULL);
  return err;
}

static struct error *
execute (struct execution *run, const struct options *options,
         bool is_diverted)
{
  AUTO_FREE char *prefix = concat (run->folder, "/" DEFAULT_PROFILE, NULL);
  if (mkdir (run->folder, S_IRWXU) != 0
      || setenv ("GMON_OUT_PREFIX", prefix, 1))
    return error_errno ("%s: cannot create", run->folder);
  struct error *err = run_command (run, options->command, is_diverted);

  /* A server may end well on a signal, and its profile is then wanted.  Among
     repeats, that run would be shorter than the others.  */
  if (run->stop_signal && (err || options->repeat > 1))
    {
      raise (run->stop_signal);
      return err ? err : error_new ("interrupted");
    }
  return err ? err : list_profiles (run->folder, &run->profiles);
}

struct error *
executions_run (struct executions *executions, const struct options *options,
                bool is_diverted)
{
  /* Each run gets the same input, if that is a file.  */
  off_t input_start = lseek (STDIN_FILENO, 0, SEEK_CUR);
  struct error *err = make_folder (executions);
  bool has_profiles = true, left_processes = false;
  for (uint32_t i = 0; !err && has_profiles && i < options->repeat; i++)
    {
      if (input_start >= 0)
        lseek (STDIN_FILENO, input_start, SEEK_SET);
      struct execution run
          = { .folder = xasprintf ("%s/run-%u", executions->folder, i + 1) };
      err = execute (&run, options, is_diverted);
      has_profiles = run.profiles.count;
      left_processes |= run.left_processes;
      VECTOR_PUSH (&executions->list, run);
    }
  if (!err && left_processes)
    print_diagnostic ("note: %s ended before a process that it started, so "
                      "the time and the profile of that may be missing. Let "
                      "the command wait for it.",
                      options->command[0]);
  return err;
}

/* The profiles of other programs are passed over.  */
static struct error *
add_profile (struct executions *executions, struct conversion *conversion,
             const char *path, const struct image *program,
             const struct settings *settings)
{
  CLEANUP (profile_file_deinit) struct profile_file file = { 0 };
  recording_list *recordings;
  const char *name = path + strlen (executions->folder) + 1;
  struct error *err = profile_file_read (&file, path, name, &settings->hints);
  if (!err && !file.bytes.size)
    return error_advise (error_new ("%s: the profile is empty", name),
                         "Set TMPDIR to a folder with more room", NULL);
  if (err || (err = profile_file_parse (&file, program, &recordings)))
    return err;
  CLEANUP (fit_deinit)
  struct fit fit = fit_judge (recordings->items, program, settings->bias);
  if (fit.objection && !settings->force)
    return NULL;
  text_list_add (&executions->added, "%s", path);
  return conversion_add (conversion, &file, ALL_PROCESSES);
}

static struct error *
explain_absence (const struct execution *run, size_t index,
                 const struct image *program)
{
  struct error *err = error_new (
      "run %zu wrote no profile of %s%s", index + 1, program->path,
      run->profiles.count ? ", but only of other executables" : "");
  if (run->profiles.count)
    return error_advise (err, "Name the profiled one before --run", NULL);
  if (runtime_lacks_writer (program))
    return error_advise (error_append (err, ", which was not linked with -pg"),
                         "Compile and link with -pg, or name the profiled "
                         "executable before --run",
                         NULL);
  return error_advise (
      err,
      "The program must run, keep GMON_OUT_PREFIX in its "
      "environment, and end by exit or by returning from main",
      NULL);
}

struct error *
executions_add (struct executions *executions, struct conversion *conversion,
                const struct image *program, const struct settings *settings)
{
  struct error *err = NULL;
  for (size_t i = 0; !err && i < executions->list.count; i++)
    {
      const struct execution *run = &executions->list.items[i];
      size_t added_before = executions->added.count;
      conversion_start_run (conversion, max_u64 (run->cpu_time, 1));
      VECTOR_FOR_EACH (path, &run->profiles)
        if (!err)
          err = add_profile (executions, conversion, *path, program, settings);
      if (!err && executions->added.count == added_before)
        err = explain_absence (run, i, program);
    }
  return err;
}

void
executions_finish (struct executions *executions, bool are_converted)
{
  VECTOR_FOR_EACH (path, &executions->added)
    if (are_converted)
      unlink (*path);
  VECTOR_FOR_EACH (run, &executions->list)
    {
      rmdir (run->folder);
      free (run->folder);
      text_list_deinit (&run->profiles);
    }
  if (executions->folder && rmdir (executions->folder) != 0 && errno != ENOENT)
    print_diagnostic ("note: the profiles that were not converted are in %s",
                      executions->folder);
  free (executions->list.items);
  text_list_deinit (&executions->added);
  free (executions->folder);
}
