#include "batch/task.h"

#include "base/hash.h"
#include "convert/convert.h"
#include "match/nearness.h"

/* One process of the profile.  */
struct step
{
  size_t process; /* See struct profile_facts.  */
  struct mirror_entry entry;
  struct conversion conversion;
};

static void
step_deinit (struct step *step)
{
  conversion_deinit (&step->conversion);
  mirror_entry_deinit (&step->entry);
}

static struct profile_facts
facts_of (const struct task *task, size_t process)
{
  const struct stat *status = &task->profile->status;
  return (struct profile_facts){ task->profile->path, status->st_size,
                                 status->st_mtim, task->content, process };
}

static struct error *
step_init (struct step *step, const struct task *task,
           struct task_context *shared, size_t process)
{
  step->process = process;
  conversion_init (&step->conversion, shared->context, NULL, &shared->index);
  struct profile_facts facts = facts_of (task, process);
  return mirror_entry_init (&step->entry, &shared->mirror, &facts);
}

static struct name_key
folder_of (const struct task *task)
{
  const char *path = task->profile->path;
  return (struct name_key){ path, (size_t)(lbasename (path) - path), 0 };
}

void
tasks_find_reports (struct task *tasks, size_t count)
{
  CLEANUP (name_table_deinit) struct name_table folders = { 0 };
  AUTO_VECTOR VECTOR (const char *) reports = { 0 };
  for (const struct task *task = tasks; task < tasks + count; task++)
    {
      struct name_key folder = folder_of (task);
      if (task->profile->is_report
          && name_table_add (&folders, &folder) == reports.count)
        VECTOR_PUSH (&reports, task->profile->path);
    }
  for (struct task *task = tasks; reports.count && task < tasks + count;
       task++)
    {
      struct name_key folder = folder_of (task);
      uint32_t number = name_table_find (&folders, &folder);
      task->report = number == NO_NAME ? NULL : reports.items[number];
    }
}

void
task_report (struct task_context *shared, struct batch_result *result)
{
  pthread_mutex_lock (&shared->lock);
  result->files_done = shared->files_done;
  result->file_count = shared->file_count;
  shared->report (shared->report_data, result);
  pthread_mutex_unlock (&shared->lock);
}

/* Report what became of STEP, and release ERR.  IS_LASTING says that it lies
   in the inputs, and not in the state of the output tree.  */
static void
finish (struct task *task, struct task_context *shared,
        const struct step *step, struct error *err, bool is_lasting)
{
  const struct profile_builder *builder = &step->conversion.builder;
  struct batch_result result
      = { .profile = task->profile->path, .error = err };
  if (err)
    result.status = BATCH_FAILED;
  else
    {
      result.status = step->entry.state == ENTRY_CURRENT ? BATCH_CURRENT
                                                         : BATCH_CONVERTED;
      result.experiment = step->entry.path;
    }
  if (builder->profile.modules.count && !builder->notes.has_reports)
    result.program = builder->profile.modules.items[0]->path;
  if (result.status == BATCH_CONVERTED)
    result.notes = &builder->notes;

  pthread_mutex_lock (&shared->lock);
  shared->files_done += !task->is_done;
  task->is_done = true;
  if (task->log)
    {
      container_record_add (&task->log->record, facts_of (task, step->process),
                            err);
      task->log->has_passing_failure
          |= err && (!is_lasting || err->is_from_system);
    }
  pthread_mutex_unlock (&shared->lock);
  if (!err || !*shared->context->cancel)
    task_report (shared, &result);
  error_free (err);
}

static struct error *
store (const struct task_context *shared, struct step *step)
{
  struct mirror_entry *entry = &step->entry;
  CLEANUP (outputs_deinit)
  struct outputs outputs
      = { .experiment = {
              .path = xstrdup (entry->path),
              .naming
              = entry->state == ENTRY_EMPTY ? NAMING_EXACT : NAMING_REPLACE,
              .origin = entry->origin,
              .with_page = shared->context->settings.pages,
              .store = entry->store,
          } };
  struct error *err = conversion_write (&step->conversion, &outputs);
  if (!err)
    return NULL;

  /* Another process may have been given the same profile.  */
  error_free (mirror_entry_inspect (entry));
  if (entry->state != ENTRY_CURRENT)
    return err;
  error_free (err);
  return NULL;
}

/* Whether a program that is still in a container could beat the one that
   CONVERSION has found.  None is nearer than one in the profile's own folder
   or container, but a build that was named for the purpose may have lines.  */
static bool
may_find_better (const struct task *task, const struct task_context *shared,
                 const struct conversion *conversion)
{
  const struct profile *profile = &conversion->builder.profile;
  if (shared->unread == UNREAD_UNLIKELY || profile->modules.count == 0)
    return false;
  const struct image *program = profile->modules.items[0];
  AUTO_FREE char *inside
      = task->log ? concat (task->log->path, "/", NULL) : NULL;
  bool is_beside
      = inside ? has_prefix (program->path, inside)
               : nearness_between (task->profile->path, program->path).distance
                     == 0;
  return !is_beside
         || (shared->unread == UNREAD_ANY
             && program->line_source == LINES_NONE);
}

/* A program that is newer than the experiment may fit by chance.  */
static bool
was_rebuilt (const struct step *step)
{
  const struct profile_builder *builder = &step->conversion.builder;
  return !builder->notes.has_reports && builder->profile.modules.count
         && builder->profile.modules.items[0]->status.st_mtime
                > step->entry.date;
}

static void
convert_process (struct task *task, struct task_context *shared,
                 struct profile_file *file, struct step *step)
{
  const struct notes *notes = &step->conversion.builder.notes;
  struct error *err = conversion_add (&step->conversion, file,
                                      step->process ? step->process - 1 : 0);
  if (shared->unread && !task->profile->is_report
      && (err || may_find_better (task, shared, &step->conversion)))
    error_free (err);
  else if (step->entry.state == ENTRY_OF_OLD_VERSION
           && (err || was_rebuilt (step)))
    {
      /* Its program is gone, so the old experiment is all that can be had.  */
      error_free (err);
      step->entry.state = ENTRY_CURRENT;
      finish (task, shared, step, NULL, true);
    }
  else if (err && task->report && !task->profile->is_report)
    {
      AUTO_FREE char *hint = xasprintf (
          ". A report of gprof lies beside it, and needs no executable: %s",
          task->report);
      finish (task, shared, step, error_append (err, hint), true);
    }
  else if (err || (err = notes_check_not_empty (notes)))
    finish (task, shared, step, err, true);
  else
    finish (task, shared, step, store (shared, step), false);
}

/* Each of several processes in one file gets an experiment of its own.  */
static void
convert_processes (struct task *task, struct task_context *shared,
                   struct profile_file *file, size_t count)
{
  for (size_t process = 1; process <= count; process++)
    {
      CLEANUP (step_deinit) struct step step;
      struct error *err = step_init (&step, task, shared, process);
      if (err || step.entry.state == ENTRY_CURRENT)
        finish (task, shared, &step, err, false);
      else
        convert_process (task, shared, file, &step);
    }
}

/* A C library's profile proves its program, so the first that fits will do.
   For any other, all candidates count.  */
static bool
needs_all_programs (const recording_list *recordings)
{
  return recordings->count > 1
         || recordings->items->range_rule != RANGE_TO_ETEXT;
}

/* Read the profile into FILE, unless that has been done.  */
static struct error *
read_profile (struct task *task, const struct task_context *shared,
              struct profile_file *file)
{
  if (file->bytes.data)
    return NULL;
  struct error *err
      = profile_file_read (file, task->profile->file, task->profile->path,
                           &shared->context->settings.hints);
  if (task->log && !err)
    task->content = hash_bytes (0, file->bytes.data, file->bytes.size);
  return err;
}

static void
convert_file (struct task *task, struct task_context *shared,
              struct profile_file *file, struct step *step)
{
  recording_list *recordings = NULL;
  struct error *err = read_profile (task, shared, file);
  if (err || (err = profile_file_parse (file, NULL, &recordings)))
    finish (task, shared, step, err, true);
  else if (shared->unread && !task->profile->is_report
           && needs_all_programs (recordings))
    return;
  else if (recordings->count == 1)
    convert_process (task, shared, file, step);
  else
    convert_processes (task, shared, file, recordings->count);
}

/* A file on the disk is read only if its experiment is out of date.  */
void
task_run (struct task *task, struct task_context *shared)
{
  CLEANUP (profile_file_deinit) struct profile_file file = { 0 };
  CLEANUP (step_deinit) struct step step = { 0 };
  struct error *err = task->log ? read_profile (task, shared, &file) : NULL;
  if (err)
    finish (task, shared, &step, err, true);
  else if ((err = step_init (&step, task, shared, 0))
           || step.entry.state == ENTRY_CURRENT)
    finish (task, shared, &step, err, false);
  else
    convert_file (task, shared, &file, &step);
}
