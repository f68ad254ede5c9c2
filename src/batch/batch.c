/* A container whose experiments are all up to date is not read at first.  If a
   profile might then have a better program in one, it waits for a second
   round, before which those containers are read for their programs.  */

#include "batch/batch.h"

#include "base/hash.h"
#include "base/threads.h"
#include "batch/container.h"
#include "batch/mirror.h"
#include "convert/convert.h"

/* One profile, from its file to its experiments.  */
struct task
{
  const struct found_file *profile;
  const char *container; /* The path of the one that holds it, or NULL.  */
  uint64_t content;      /* See struct run_id.  */
  size_t processes;      /* 0 unless the file has several.  */
  bool is_done, has_failed;
};

struct batch
{
  struct context context;
  unsigned threads;
  struct scan scan;
  struct mirror mirror;
  struct program_index index;
  struct map reports;    /* The path of a text report in each folder.  */
  struct staging copies; /* The folder for the containers' members.  */
  VECTOR (struct container) containers;
  VECTOR (struct task) tasks;
  bool has_unread;        /* Whether any container is yet to be read.  */
  bool has_unread_builds; /* Likewise, of those given only for programs.  */
  const struct error *transient; /* See struct scan.  */

  pthread_mutex_t report_lock;
  batch_reporter *report;
  void *report_data;
  atomic_size_t files_done;
};

/* NFS cannot remove an open file, so the images are closed first.  */
static void
batch_deinit (struct batch *batch)
{
  context_deinit (&batch->context);
  program_index_deinit (&batch->index);
  staging_discard (&batch->copies);
  VECTOR_FOR_EACH (each, &batch->containers)
    scan_deinit (&each->members);
  free (batch->containers.items);
  free (batch->tasks.items);
  map_deinit (&batch->reports);
  scan_deinit (&batch->scan);
  mirror_deinit (&batch->mirror);
}

/* A failure that a signal caused is not reported.  */
static void
report (struct batch *batch, struct batch_result result)
{
  if (result.error && *batch->context.cancel)
    return;
  pthread_mutex_lock (&batch->report_lock);
  result.files_done = batch->files_done;
  result.file_count = batch->tasks.count;
  batch->report (batch->report_data, &result);
  pthread_mutex_unlock (&batch->report_lock);
}

static struct batch_result
failure (const char *path, const struct error *err)
{
  return (struct batch_result){ .status = BATCH_FAILED,
                                .profile = path,
                                .error = err };
}

static struct batch_result
up_to_date (const char *path, const struct stored *stored)
{
  return (struct batch_result){ .status = BATCH_CURRENT,
                                .profile = path,
                                .experiment = stored->path,
                                .totals = &stored->totals };
}

/* Report what became of one of TASK's processes.  */
static void
finish (struct batch *batch, struct task *task, struct batch_result result)
{
  batch->files_done += !task->is_done;
  task->is_done = true;
  task->has_failed |= result.status == BATCH_FAILED;
  report (batch, result);
}

static size_t
folder_length (const char *path)
{
  return (size_t)(lbasename (path) - path);
}

/* Whether a program in an unread container could beat PROGRAM.  None is nearer
   than one in the profile's own folder or container.  But that may be a later
   build, and one that was named for the purpose may have lines.  */
static bool
may_find_better (const struct batch *batch, const struct task *task,
                 const struct image *program)
{
  AUTO_FREE char *inside
      = task->container ? concat (task->container, "/", NULL) : NULL;
  const char *path = task->profile->path;
  bool is_beside
      = inside
            ? has_prefix (program->path, inside)
            : folder_length (program->path) == folder_length (path)
                  && strncmp (program->path, path, folder_length (path)) == 0;
  return !is_beside
         || program->status.st_mtime > task->profile->status.st_mtime
         || (batch->has_unread_builds && program->line_source == LINES_NONE);
}

/* Add what the batch knows to ERR, which says that TASK has no program.  */
static struct error *
explain_no_program (const struct batch *batch, const struct task *task,
                    struct error *err)
{
  const char *path = task->profile->path;
  if (err->is_from_system || task->profile->is_report)
    return err;
  if (batch->transient)
    {
      error_free (err);
      err = error_new ("%s: the search for its program is incomplete: %s",
                       path, batch->transient->message);
      err->is_from_system = true;
      return err;
    }
  const struct map_entry *beside
      = map_find (&batch->reports, path, folder_length (path));
  if (beside)
    error_append (error_append (err, ". A report of gprof lies beside it, and "
                                     "needs no executable: "),
                  beside->value);
  return err;
}

static struct error *
write_experiment (struct conversion *conversion, struct stored *stored)
{
  CLEANUP (outputs_deinit)
  struct outputs outputs
      = { .experiment
          = { .path = xstrdup (stored->path),
              .naming = stored->exists ? NAMING_REPLACE : NAMING_EXACT,
              .stored = stored } };
  struct error *err = conversion_write (conversion, &outputs);
  /* Another process may have been given the same profile.  */
  if (err)
    error_free (stored_inspect (stored));
  return err;
}

/* Convert the PROCESS of FILE, as in struct run_id, unless it has to wait.  */
static void
convert_process (struct batch *batch, struct task *task,
                 struct profile_file *file, size_t process,
                 struct stored *stored)
{
  const char *path = task->profile->path;
  CLEANUP (conversion_release)
  struct conversion *conversion
      = conversion_new (&batch->context, NULL, &batch->index, 1);
  struct error *err
      = conversion_add (conversion, file, process ? process - 1 : 0);
  struct conversion_result found = conversion_result (conversion);
  const struct image *program = found.program;
  if (batch->has_unread && !task->profile->is_report
      && (err || (program && may_find_better (batch, task, program))))
    {
      error_free (err);
      return;
    }
  if (err)
    err = explain_no_program (batch, task, err);
  else
    {
      stored->totals = *found.totals;
      err = write_experiment (conversion, stored);
    }

  CLEANUP (text_list_deinit) text_list reasons = { 0 };
  struct batch_result result = up_to_date (path, stored);
  if (!err)
    {
      result.status = BATCH_CONVERTED;
      result.notes = found.warnings;
    }
  else if (!stored->is_current && !err->is_from_system
           && !*batch->context.cancel && stored_can_stay (stored))
    {
      AUTO_FREE char *reason = error_describe (err, true);
      text_list_add (&reasons, "%s. The old experiment is kept.", reason);
      result.status = BATCH_KEPT;
      result.notes = &reasons;
    }
  else if (!stored->is_current)
    result = failure (path, err);
  if (program && (!err || result.error))
    result.program = program->path;
  finish (batch, task, result);
  error_free (err);
}

/* Find the place for the PROCESS of TASK.  If nothing is to be written there,
   finish with that and return false.  */
static bool
needs_converting (struct batch *batch, struct task *task, size_t process,
                  struct stored *stored)
{
  const char *path = task->profile->path;
  struct error *err = mirror_find (
      &batch->mirror, (struct run_id){ path, process, task->content },
      &task->profile->status, stored);
  bool is_needed = !err && !stored->is_current;
  if (!is_needed)
    finish (batch, task,
            err ? failure (path, err) : up_to_date (path, stored));
  error_free (err);
  return is_needed;
}

/* Each of several processes in one file gets an experiment of its own.  */
static struct error *
convert_file (struct batch *batch, struct task *task,
              struct profile_file *file, struct stored *only)
{
  recording_list *list = NULL;
  struct error *err = profile_file_parse (file, NULL, &list);
  if (err)
    return err;
  /* A C library's profile proves its program, so the first that fits will do.
     For any other, all candidates count.  */
  if (batch->has_unread && !task->profile->is_report
      && (list->count > 1 || list->items->range_rule != RANGE_TO_ETEXT))
    return NULL;
  task->processes = list->count > 1 ? list->count : 0;
  for (size_t process = task->processes > 0; process <= task->processes;
       process++)
    {
      CLEANUP (stored_deinit) struct stored each = { 0 };
      struct stored *stored = process ? &each : only;
      if (process && !needs_converting (batch, task, process, stored))
        continue;
      stored->totals = recording_totals (&list->items[process - !!process]);
      convert_process (batch, task, file, process, stored);
    }
  return NULL;
}

static struct error *
read_profile (const struct batch *batch, struct task *task,
              struct profile_file *file)
{
  struct error *err
      = profile_file_read (file, task->profile->file, task->profile->path,
                           &batch->context.settings.hints);
  if (!err)
    task->content = hash_bytes (0, file->bytes.data, file->bytes.size);
  return err;
}

/* A file on the disk is read only if its experiment is out of date.  A member
   is known by its content, since a container may give all members one date. */
static void
run_task (void *data, size_t index)
{
  struct batch *batch = data;
  struct task *task = &batch->tasks.items[index];
  if (task->is_done)
    return;
  CLEANUP (profile_file_deinit) struct profile_file file = { 0 };
  CLEANUP (stored_deinit) struct stored stored = { 0 };
  struct error *err
      = task->container ? read_profile (batch, task, &file) : NULL;
  if (!err && !needs_converting (batch, task, 0, &stored))
    return;
  if (!task->container)
    err = read_profile (batch, task, &file);
  stored.content = task->content;
  if (err || (err = convert_file (batch, task, &file, &stored)))
    finish (batch, task, failure (task->profile->path, err));
  error_free (err);
}

/* Report CONTAINER's experiments, if they are all up to date.  */
static bool
skip_container (struct batch *batch, const struct found_file *container)
{
  CLEANUP (text_list_deinit) text_list paths = { 0 };
  AUTO_VECTOR run_list runs = { 0 };
  bool is_current
      = mirror_load_runs (&batch->mirror, container, &runs, &paths);
  AUTO_FREE struct stored *stored = XCNEWVEC (struct stored, runs.count);
  for (size_t i = 0; is_current && i < runs.count; i++)
    {
      error_free (
          mirror_find (&batch->mirror, runs.items[i], NULL, &stored[i]));
      is_current = stored[i].is_current;
    }
  for (size_t i = 0; i < runs.count; i++)
    {
      if (is_current)
        report (batch, up_to_date (paths.items[i], &stored[i]));
      stored_deinit (&stored[i]);
    }
  return is_current;
}

/* Only a container without any failure is skipped next time.  */
static void
save_runs (const struct batch *batch, const struct container *each)
{
  AUTO_VECTOR run_list runs = { 0 };
  for (size_t i = 0; i < each->members.profiles.count; i++)
    {
      const struct task *task = &batch->tasks.items[each->first_task + i];
      if (task->has_failed)
        return;
      for (size_t process = task->processes > 0; process <= task->processes;
           process++)
        VECTOR_PUSH (&runs, (struct run_id){ task->profile->path, process,
                                             task->content });
    }
  if (each->members.failures.count == 0)
    mirror_save_runs (&batch->mirror, each->source, &runs);
}

static void
unpack_if_changed (void *data, size_t index)
{
  struct batch *batch = data;
  struct container *each = &batch->containers.items[index];
  const struct found_file *source = each->source;
  each->want_profiles
      = source->want_profiles && !skip_container (batch, source);
  if (each->want_profiles)
    container_unpack (each, &batch->context);
}

static void
unpack_if_unread (void *data, size_t index)
{
  struct batch *batch = data;
  struct container *each = &batch->containers.items[index];
  if (!each->want_profiles)
    container_unpack (each, &batch->context);
}

static void
add_found (struct batch *batch, const struct scan *found,
           const char *container)
{
  VECTOR_FOR_EACH (each, &found->failures)
    report (batch, failure (each->path, each->error));
  if (found->transient)
    batch->transient = found->transient;
  VECTOR_FOR_EACH (program, &found->programs)
    program_index_add (&batch->index, program->path, program->file);
  VECTOR_FOR_EACH (profile, &found->profiles)
    {
      VECTOR_PUSH (&batch->tasks, (struct task){ .profile = profile,
                                                 .container = container });
      if (profile->is_report)
        map_insert (&batch->reports, profile->path,
                    folder_length (profile->path))
            ->value
            = profile->path;
    }
}

static void
run_on_threads (struct batch *batch, void (*run) (void *, size_t),
                size_t count)
{
  threads_run (
      (struct thread_work){ run, batch, count, batch->context.cancel },
      batch->threads);
}

static void
run_round (struct batch *batch, bool is_first)
{
  run_on_threads (batch, is_first ? unpack_if_changed : unpack_if_unread,
                  batch->containers.count);
  batch->has_unread = false;
  VECTOR_FOR_EACH (each, &batch->containers)
    if (each->want_profiles == is_first)
      {
        each->first_task = batch->tasks.count;
        add_found (batch, &each->members, each->source->path);
      }
    else if (is_first)
      {
        batch->has_unread = true;
        batch->has_unread_builds |= !each->source->want_profiles;
      }
  run_on_threads (batch, run_task, batch->tasks.count);
}

/* Others must not read what comes out of a private container.  */
static struct error *
prepare_containers (struct batch *batch)
{
  if (batch->scan.containers.count == 0)
    return NULL;
  AUTO_FREE char *inside = concat (batch->mirror.name, "/", NULL);
  AUTO_CLOSE int fd = -1;
  struct error *err = staging_directory (&batch->copies, inside, &fd);
  if (err)
    return err;
  chmod (batch->copies.path, S_IRWXU);
  for (size_t i = 0; i < batch->scan.containers.count; i++)
    VECTOR_PUSH (
        &batch->containers,
        (struct container){ .source = &batch->scan.containers.items[i],
                            .copies = batch->copies.path,
                            .number = i });
  return NULL;
}

static struct error *
find_inputs (struct scan *scan, const struct context *context,
             const struct batch_job *job)
{
  struct error *err = NULL;
  for (size_t i = 0; i < job->path_count; i++)
    scan_path (scan, context, job->paths[i], SCAN_OPERAND);
  VECTOR_FOR_EACH (path, &job->program_paths)
    scan_path (scan, context, *path, SCAN_FOR_PROGRAMS);
  VECTOR_FOR_EACH (list, &job->lists)
    if ((err = scan_list (scan, context, *list)))
      return err;
  scan_finish (scan);
  return context_check_cancel (context);
}

struct error *
batch_run (const struct context *context, const struct batch_job *job,
           batch_reporter *reporter, void *data)
{
  CLEANUP (batch_deinit)
  struct batch batch = { .threads = threads_usable (job->threads),
                         .index.lock = PTHREAD_MUTEX_INITIALIZER,
                         .report_lock = PTHREAD_MUTEX_INITIALIZER,
                         .report = reporter,
                         .report_data = data };
  context_init (&batch.context, &context->settings, context->cancel);
  struct error *err = find_inputs (&batch.scan, context, job);
  if (!err && batch.scan.profiles.count + batch.scan.containers.count > 0)
    err = mirror_init (&batch.mirror, job->output, &context->settings);
  if (err || (err = prepare_containers (&batch)))
    return err;

  add_found (&batch, &batch.scan, NULL);
  run_round (&batch, true);
  if (batch.files_done < batch.tasks.count)
    run_round (&batch, false);
  VECTOR_FOR_EACH (each, &batch.containers)
    if (each->want_profiles && !*context->cancel)
      save_runs (&batch, each);
  return NULL;
}
