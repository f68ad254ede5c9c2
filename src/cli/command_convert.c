/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/content.h"
#include "base/path.h"
#include "base/threads.h"
#include "cli/commands.h"
#include "cli/executions.h"
#include "cli/print.h"
#include "cli/summary.h"
#include "convert/convert.h"
#include "convert/missing_data.h"
#include "input/input.h"
#include "program/symbols.h"

#define DEFAULT_PROGRAM "a.out"

/* Text that is not a script cannot be meant as a program.  */
static bool
is_plain_text (const char *path)
{
  CLEANUP (bytebuf_deinit) struct bytebuf head = { 0 };
  return content_peek (path, REPORT_PEEK_SIZE, &head)
         && report_may_follow (head.data, head.size)
         && !(head.size >= 2 && memcmp (head.data, "#!", 2) == 0);
}

/* Whether the first two of PATHS are text, and so are meant as reports.  A
   killed process leaves an empty file, which says nothing about its kind.  */
static bool
are_reports (char *const *paths, size_t count)
{
  size_t texts = 0;
  for (size_t i = 0; i < count && texts < 2; i++)
    {
      struct stat status;
      if (stat (paths[i], &status) != 0 || !S_ISREG (status.st_mode)
          || (status.st_size && !is_plain_text (paths[i])))
        return texts > 0 && report_is_file (paths[i - 1]);
      texts += status.st_size != 0;
    }
  return texts > 0;
}

/* Only a regular file can be looked into without using it up.  */
static bool
is_profile (const char *path, bool by_default)
{
  struct stat status;
  if (strcmp (path, "-") == 0)
    return true;
  if (stat (path, &status) != 0)
    return by_default;
  return S_ISREG (status.st_mode)
             ? !symbols_is_program (path)
                   && (by_default || input_is_profile (path))
             : by_default;
}

/* Sort out "[EXE [PROFILE...]]" and the lists of further profiles.  *PROGRAM
   stays NULL if EXE is left out, as it can be with a symbol listing, a report,
   or a profile that names its own modules.  */
static struct error *
read_operands (const struct options *options, const char **program,
               text_list *profiles)
{
  char *const *words = options->operands;
  size_t count = options->operand_count;
  const text_list *lists = &options->batch.lists;
  bool has_symbols = options->symbols;
  CLEANUP (text_list_deinit) text_list listed = { 0 };
  struct error *err = NULL;
  VECTOR_FOR_EACH (list, lists)
    if ((err = path_list_read (*list, &listed)))
      return err;
  if (lists->count && !listed.count)
    return error_advise (
        error_new ("%s: the list names no profile", lists->items[0]),
        "Put one path on each line", NULL);

  if (count && folder_has (words[0], TABLE_FILE))
    return error_advise (
        error_new ("%s is an experiment, which only --json and --compare read",
                   words[0]),
        "For other outputs, convert its profile again", NULL);

  size_t first = 0;
  if (count == 0 && are_reports (listed.items, listed.count))
    *program = NULL;
  else if (count == 0)
    *program = has_symbols && access (DEFAULT_PROGRAM, F_OK) != 0
                   ? NULL
                   : DEFAULT_PROGRAM;
  else if (!is_profile (words[0], has_symbols) && !are_reports (words, count))
    *program = words[first++];
  else if (count > 1 && symbols_is_program (words[count - 1]))
    return error_advise (error_new ("the operands are swapped: %s is the "
                                    "executable, and %s the profile",
                                    words[count - 1], words[0]),
                         "Put the executable first", NULL);

  for (size_t i = first; i < count; i++)
    text_list_add (profiles, "%s", words[i]);
  text_list_extend (profiles, &listed);
  if (profiles->count == 0)
    text_list_add (profiles, DEFAULT_PROFILE);
  return NULL;
}

static struct error *
check_outputs (struct outputs *outputs, const struct options *options,
               const text_list *profiles, const struct image *image)
{
  CLEANUP (text_list_deinit) text_list inputs = { 0 };
  text_list_extend (&inputs, profiles);
  text_list_extend (&inputs, &options->batch.lists);
  if (image)
    text_list_add (&inputs, "%s", image->path);
  if (image && image->symbols_path)
    text_list_add (&inputs, "%s", image->symbols_path);
  return outputs_init (outputs, &options->outputs, &inputs);
}

static struct error *
add_profiles (struct conversion *conversion, const text_list *paths,
              const struct image *program, const struct input_hints *hints)
{
  VECTOR_FOR_EACH (path, paths)
    {
      CLEANUP (profile_file_deinit) struct profile_file file = { 0 };
      struct error *err = why_no_file (
          program, *path, profile_file_read (&file, *path, *path, hints));
      if (!err && !file.bytes.size && paths->count > 1)
        conversion_add_empty (conversion, *path);
      else if (err
               || (err = conversion_add (conversion, &file, ALL_PROCESSES)))
        return err;
    }
  return NULL;
}

/* Convert the profiles of EXECUTIONS, or else PROFILES.  PROGRAM may be NULL.
 */
static struct error *
convert (struct context *context, const struct options *options,
         const char *program, const text_list *profiles,
         struct executions *executions)
{
  CLEANUP (outputs_deinit) struct outputs outputs = { 0 };
  const struct settings *settings = &context->settings;
  struct image *image = NULL;
  struct error *err = NULL;
  if (program || options->symbols)
    err = image_cache_get (&context->images, program, options->symbols,
                           &image);
  if (err || (err = check_outputs (&outputs, options, profiles, image)))
    return err;

  CLEANUP (conversion_release)
  struct conversion *conversion = conversion_new (
      context, image, NULL, threads_usable (options->batch.threads));
  err = executions
            ? executions_add (executions, conversion, image, settings)
            : add_profiles (conversion, profiles, image, &settings->hints);
  if (err || (err = conversion_write (conversion, &outputs)))
    return err;
  struct conversion_result result = conversion_result (conversion);
  summary_print (result.table, result.warnings, &options->outputs,
                 outputs.experiment.path);
  return NULL;
}

/* PATH may be NULL.  */
static struct error *
check_folder_of (const char *path)
{
  AUTO_FREE char *folder = path ? path_folder (path) : NULL;
  return folder && access (folder, W_OK | X_OK) != 0
             ? error_errno ("%s: cannot create", path)
             : NULL;
}

/* A bad output is refused before the command runs.  The program is read after
   it, so that the command inherits no file and may also build the program.  */
static struct error *
run_and_convert (struct context *context, const struct options *options,
                 struct executions *executions)
{
  CLEANUP (outputs_deinit) struct outputs trial = { 0 };
  AUTO_FREE char *program = NULL;
  text_list none = { 0 };
  struct error *err = executions_find_program (options, &program);
  if (!err && !(err = check_outputs (&trial, options, &none, NULL)))
    err = check_folder_of (trial.experiment.path);
  for (size_t i = 0; !err && i < EXPORT_COUNT; i++)
    err = check_folder_of (trial.exports.files[i].path);
  /* On a terminal, the summary and the command's output share the screen.  */
  bool needs_stdout
      = export_files_use_stdout (&trial.exports)
        || (summary_is_wanted (&options->outputs) && !isatty (STDOUT_FILENO));
  if (err || (err = executions_run (executions, options, needs_stdout)))
    return err;
  return convert (context, options, program, &none, executions);
}

bool
command_convert (struct context *context, const struct options *options)
{
  if (options->command)
    {
      struct executions executions = { 0 };
      bool ok
          = print_unless_ok (run_and_convert (context, options, &executions));
      executions_finish (&executions, ok);
      return ok;
    }
  CLEANUP (text_list_deinit) text_list profiles = { 0 };
  const char *program = NULL;
  struct error *err = read_operands (options, &program, &profiles);
  return print_unless_ok (
      err ? err : convert (context, options, program, &profiles, NULL));
}
