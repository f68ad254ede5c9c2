#include "cli/executions.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>

#include "cli/child.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "cli/summary.h"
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

/* The caller frees the result.  */
static char *
folder_of_run (const struct executions *executions, size_t index)
{
  return xasprintf ("%s/run-%zu", executions->folder, index + 1);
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

/* On a terminal, the summary and the command's output can share the screen. */
static bool
takes_standard_output (const struct output_names *outputs)
{
  struct stat out, file;
  bool is_taken = summary_is_wanted (outputs) && !isatty (STDOUT_FILENO);
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    is_taken |= outputs->exports[i]
                && (strcmp (outputs->exports[i], "-") == 0
                    || (stat (outputs->exports[i], &file) == 0
                        && fstat (STDOUT_FILENO, &out) == 0
                        && file_is_same (&file, &out)));
  return is_taken;
}

static struct error *
execute (struct executions *executions, const struct options *options)
{
  AUTO_FREE char *folder = folder_of_run (executions, executions->list.count);
  AUTO_FREE char *prefix = concat (folder, "/" DEFAULT_PROFILE, NULL);
  if (mkdir (folder, S_IRWXU) != 0 || setenv ("GMON_OUT_PREFIX", prefix, 1))
    return error_errno ("%s: cannot create", folder);
  struct child child = { 0 };
  struct error *err = child_run (&child, options->command,
                                 takes_standard_output (&options->outputs));
  VECTOR_PUSH (&executions->list,
               (struct execution){ .cpu_time = max_u64 (child.cpu_time, 1) });
  executions->left_processes |= child.left_processes;

  /* A server may end well on a signal, and its profile is then wanted.  Among
     repeats, that run would be shorter than the others.  */
  if (child.stop_signal && (err || options->repeat > 1))
    {
      raise (child.stop_signal);
      return err ? err : error_new ("interrupted");
    }
  return err ? err
             : list_profiles (folder,
                              &VECTOR_LAST (&executions->list)->profiles);
}

struct error *
executions_run (struct executions *executions, const struct options *options)
{
  /* Each run gets the same input, if that is a file.  */
  off_t input_start = lseek (STDIN_FILENO, 0, SEEK_CUR);
  struct error *err = make_folder (executions);
  for (uint32_t i = 0; !err && i < options->repeat; i++)
    {
      if (input_start >= 0)
        lseek (STDIN_FILENO, input_start, SEEK_SET);
      if (!(err = execute (executions, options))
          && !executions->list.items[i].profiles.count)
        break;
    }
  if (!err && executions->left_processes)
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
      conversion_start_run (conversion, run->cpu_time);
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
  /* A run that could not start has a folder, but no entry in the list.  */
  for (size_t i = 0; executions->folder && i <= executions->list.count; i++)
    {
      AUTO_FREE char *folder = folder_of_run (executions, i);
      rmdir (folder);
    }
  if (executions->folder && rmdir (executions->folder) != 0 && errno != ENOENT)
    print_diagnostic ("note: the profiles that were not converted are in %s",
                      executions->folder);
  VECTOR_FOR_EACH (run, &executions->list)
    text_list_deinit (&run->profiles);
  free (executions->list.items);
  text_list_deinit (&executions->added);
  free (executions->folder);
}
