/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A container whose experiments are all up to date is passed over.  It is read
   for its programs only once a profile has no conclusive one beside it.  */

#include "batch/batch.h"

#include <inttypes.h>
#include <malloc.h>
#include <sys/resource.h>

#include "base/content.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/staging.h"
#include "base/threads.h"
#include "batch/program_index.h"
#include "batch/stored.h"

enum
{
  FEW_THREADS = 4,
  LARGE_BLOCK = 512 << 10
};

/* One profile, from its file to its experiments.  */
struct task
{
  struct program_finder finder; /* First, so that it leads here.  */
  struct batch *batch;
  const struct origin *recorded; /* See program_index_search.  */
  const struct found_file *profile;
  const char *container; /* The path of the one that holds it, or NULL.  */
  run_list runs;         /* For a member: its processes.  */
  bool is_done, has_failed;
};

struct batch
{
  struct context context;
  unsigned threads;
  struct scan scan;
  struct mirror mirror;
  struct program_index index;
  struct map reports;    /* Each one's path, by figures_key.  */
  struct staging copies; /* The folder for the containers' members.  */
  VECTOR (struct container) containers;
  VECTOR (struct task) tasks;
  const struct error *_Atomic transient; /* See struct scan.  */

  /* The programs in the containers that were passed over.  */
  pthread_mutex_t unread_lock;
  struct program_index unread;
  bool has_read_all;
  bool has_unread_builds; /* Whether any was given only for its programs.  */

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
  program_index_deinit (&batch->unread);
  staging_discard (&batch->copies);
  VECTOR_FOR_EACH (each, &batch->containers)
    scan_deinit (&each->members);
  free (batch->containers.items);
  VECTOR_FOR_EACH (task, &batch->tasks)
    free (task->runs.items);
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

/* This is equal for a profile and for a report of it in the same folder.  */
static char *
figures_key (const char *path, const struct totals *totals)
{
  return xasprintf ("%.*s%" PRIu64 " %" PRIu64, (int)(lbasename (path) - path),
                    path, totals->samples, totals->calls);
}

/* Report what became of one of TASK's processes.  */
static void
finish (struct task *task, struct batch_result result)
{
  struct batch *batch = task->batch;
  batch->files_done += !task->is_done;
  task->is_done = true;
  task->has_failed |= result.status == BATCH_FAILED;
  report (batch, result);
  if (!task->profile->is_report || !result.totals)
    return;
  AUTO_FREE char *key = figures_key (result.profile, result.totals);
  pthread_mutex_lock (&batch->report_lock);
  struct map_entry *entry = map_insert_text (&batch->reports, key);
  if (!entry->value || strcmp (result.profile, entry->value) < 0)
    entry->value = (char *)task->profile->path;
  pthread_mutex_unlock (&batch->report_lock);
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
add_programs (struct batch *batch, const struct scan *found,
              struct program_index *index)
{
  VECTOR_FOR_EACH (each, &found->failures)
    report (batch, failure (each->path, each->error));
  if (found->transient)
    batch->transient = found->transient;
  VECTOR_FOR_EACH (program, &found->programs)
    program_index_add (index, program->path, program->file);
}

static void
unpack_if_unread (void *data, size_t index)
{
  struct batch *batch = data;
  struct container *each = &batch->containers.items[index];
  if (!each->want_profiles)
    container_unpack (each, &batch->context);
}

static struct program_index *
read_the_rest (struct batch *batch)
{
  pthread_mutex_lock (&batch->unread_lock);
  if (!batch->has_read_all)
    {
      run_on_threads (batch, unpack_if_unread, batch->containers.count);
      VECTOR_FOR_EACH (each, &batch->containers)
        if (!each->want_profiles)
          add_programs (batch, &each->members, &batch->unread);
    }
  batch->has_read_all = true;
  pthread_mutex_unlock (&batch->unread_lock);
  return &batch->unread;
}

/* No other container is as near as the profile's own folder or container.  But
   one that was named for its programs may have a copy with lines.  */
static bool
ends_search (const struct task *task, const struct program_search *search,
             const struct trial *trial)
{
  const struct image *image = trial->image;
  const char *container = task->container;
  bool is_beside = container ? path_is_inside (image->path, container)
                             : trial->standing.distance == 0;
  return is_beside && trial_is_conclusive (search, trial, task->recorded)
         && !image->stripped
         && (image->line_source != LINES_NONE
             || !task->batch->has_unread_builds);
}

static void
try_programs (const struct program_finder *finder,
              struct program_search *search)
{
  const struct task *task = (const struct task *)finder;
  program_index_search (&task->batch->index, search, task->recorded);
  VECTOR_FOR_EACH (trial, &search->fitting)
    if (ends_search (task, search, trial))
      return;
  program_index_search (read_the_rest (task->batch), search, task->recorded);
}

/* Add what the batch knows to ERR, which says that RUN has no program.  */
static struct error *
explain_no_program (const struct task *task, const struct run_id *run,
                    struct error *err)
{
  const struct error *transient = task->batch->transient;
  if (err->is_from_system || task->profile->is_report)
    return err;
  if (transient)
    {
      error_free (err);
      err = error_new ("%s: the search for its program is incomplete: %s",
                       run->path, transient->message);
      err->is_from_system = true;
      return err;
    }
  AUTO_FREE char *key = figures_key (run->path, &run->totals);
  const struct map_entry *beside = map_find_text (&task->batch->reports, key);
  if (beside)
    error_append (error_append (err,
                                ". A report of gprof with the same totals "
                                "lies beside it, and needs no executable: "),
                  beside->value);
  return err;
}

static struct batch_result
result_of (const char *path, const struct stored *stored)
{
  static const enum batch_status statuses[]
      = { [STORED_KEPT] = BATCH_KEPT,
          [STORED_CURRENT] = BATCH_CURRENT,
          [STORED_WRITTEN] = BATCH_CONVERTED };
  return (struct batch_result){ .status = statuses[stored->state],
                                .profile = path,
                                .experiment = stored->path,
                                .totals = &stored->wanted.totals,
                                .notes = stored->state == STORED_CURRENT
                                             ? NULL
                                             : &stored->notes };
}

/* If RUN's experiment is up to date, finish with that.  */
static bool
skip_if_current (struct task *task, const struct run_id *run)
{
  CLEANUP (stored_deinit) struct stored stored = { 0 };
  error_free (stored_init (&stored, &task->batch->mirror, run,
                           &task->profile->status));
  if (stored.state == STORED_CURRENT)
    finish (task, result_of (run->path, &stored));
  return stored.state == STORED_CURRENT;
}

static void
convert_run (struct task *task, struct profile_file *file,
             const struct run_id *run, struct stored *stored)
{
  struct context *context = &task->batch->context;
  task->recorded = stored_recorded_build (stored);
  CLEANUP (conversion_release)
  struct conversion *conversion
      = conversion_new (context, NULL, &task->finder, 1);
  struct error *err
      = conversion_add (conversion, file, run->process - (run->process > 0));
  const struct image *program = conversion_result (conversion).program;
  err = err ? explain_no_program (task, run, err)
            : stored_update (stored, conversion);
  if (err && !*context->cancel)
    err = stored_keep (stored, err);
  struct batch_result result
      = err ? failure (run->path, err) : result_of (run->path, stored);
  if (program && result.status != BATCH_KEPT)
    result.program = program->path;
  /* Another process may have been given the same profile.  */
  if (!err || !skip_if_current (task, run))
    finish (task, result);
  error_free (err);
}

static void
take_run (struct task *task, struct profile_file *file,
          const struct run_id *run)
{
  CLEANUP (stored_deinit) struct stored stored = { 0 };
  struct error *err = stored_init (&stored, &task->batch->mirror, run,
                                   &task->profile->status);
  if (err)
    finish (task, failure (run->path, err));
  else if (stored_is_final (&stored))
    finish (task, result_of (run->path, &stored));
  else
    convert_run (task, file, run, &stored);
  error_free (err);
}

/* Each of several processes in one file gets an experiment of its own.  */
static struct error *
take_profile (struct task *task)
{
  CLEANUP (profile_file_deinit) struct profile_file file = { 0 };
  const struct found_file *profile = task->profile;
  recording_list *list = NULL;
  struct error *err = profile_file_read (&file, profile->file, profile->path,
                                         &task->batch->context.settings.hints);
  if (err || (err = profile_file_parse (&file, NULL, &list)))
    return err;
  uint64_t content = hash_bytes (0, file.bytes.data, file.bytes.size);
  for (size_t i = 0; i < list->count; i++)
    {
      struct run_id run = { profile->path, list->count > 1 ? i + 1 : 0,
                            content, recording_totals (&list->items[i]) };
      if (task->container)
        VECTOR_PUSH (&task->runs, run);
      take_run (task, &file, &run);
    }
  return NULL;
}

/* A file on the disk is read only if its experiment is out of date.  A member
   is known by its content, since a container may give all members one date. */
static void
run_task (void *data, size_t index)
{
  struct batch *batch = data;
  struct task *task = &batch->tasks.items[index];
  struct run_id unread = { .path = task->profile->path };
  if (task->is_done || (!task->container && skip_if_current (task, &unread)))
    return;
  struct error *err = take_profile (task);
  if (err)
    finish (task, failure (task->profile->path, err));
  error_free (err);
}

static void
run_if_report (void *data, size_t index)
{
  const struct batch *batch = data;
  if (batch->tasks.items[index].profile->is_report)
    run_task (data, index);
}

/* Report CONTAINER's experiments, if they are all up to date.  */
static bool
skip_container (struct batch *batch, const struct found_file *container)
{
  CLEANUP (text_list_deinit) text_list paths = { 0 };
  AUTO_VECTOR run_list runs = { 0 };
  bool is_final = mirror_load_runs (&batch->mirror, container, &runs, &paths);
  AUTO_FREE struct stored *stored = XCNEWVEC (struct stored, runs.count);
  for (size_t i = 0; is_final && i < runs.count; i++)
    {
      error_free (stored_init (&stored[i], &batch->mirror, &runs.items[i],
                               &(struct stat){ 0 }));
      is_final = stored_is_final (&stored[i]);
    }
  for (size_t i = 0; i < runs.count; i++)
    {
      if (is_final)
        report (batch, result_of (paths.items[i], &stored[i]));
      stored_deinit (&stored[i]);
    }
  return is_final;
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
      VECTOR_APPEND (&runs, &task->runs);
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
add_tasks (struct batch *batch, const struct scan *found,
           const char *container)
{
  add_programs (batch, found, &batch->index);
  VECTOR_FOR_EACH (profile, &found->profiles)
    VECTOR_PUSH (&batch->tasks, (struct task){ .finder = { try_programs },
                                               .batch = batch,
                                               .profile = profile,
                                               .container = container });
}

/* Reports go first, so that a profile without a program can point to one.  */
static void
convert_all (struct batch *batch)
{
  add_tasks (batch, &batch->scan, NULL);
  run_on_threads (batch, unpack_if_changed, batch->containers.count);
  VECTOR_FOR_EACH (each, &batch->containers)
    {
      each->first_task = batch->tasks.count;
      add_tasks (batch, &each->members, each->source->path);
      batch->has_unread_builds |= !each->source->want_profiles;
    }
  run_on_threads (batch, run_if_report, batch->tasks.count);
  run_on_threads (batch, run_task, batch->tasks.count);
  VECTOR_FOR_EACH (each, &batch->containers)
    if (each->want_profiles && !*batch->context.cancel)
      save_runs (batch, each);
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
  CLEANUP (text_list_deinit) text_list listed = { 0 };
  struct error *err;
  VECTOR_FOR_EACH (list, &job->lists)
    if ((err = path_list_read (*list, &listed)))
      return err;
  for (size_t i = 0; i < job->path_count; i++)
    scan_path (scan, context, job->paths[i], SCAN_OPERAND);
  VECTOR_FOR_EACH (path, &job->program_paths)
    scan_path (scan, context, *path, SCAN_FOR_PROGRAMS);
  VECTOR_FOR_EACH (path, &listed)
    if (!*context->cancel)
      scan_path (scan, context, *path, SCAN_FOR_ALL);
  scan_finish (scan);
  return context_check_cancel (context);
}

struct error *
batch_run (const struct context *context, const struct batch_job *job,
           batch_reporter *reporter, void *data)
{
  /* Each thread, and each program in the cache, needs open files.  */
  struct rlimit limit;
  if (getrlimit (RLIMIT_NOFILE, &limit) == 0)
    setrlimit (RLIMIT_NOFILE,
               &(struct rlimit){ limit.rlim_max, limit.rlim_max });
  CLEANUP (batch_deinit)
  struct batch batch = { .threads = threads_usable (job->threads),
                         .unread.lock = PTHREAD_MUTEX_INITIALIZER,
                         .unread_lock = PTHREAD_MUTEX_INITIALIZER,
                         .index.lock = PTHREAD_MUTEX_INITIALIZER,
                         .report_lock = PTHREAD_MUTEX_INITIALIZER,
                         .report = reporter,
                         .report_data = data };
  /* Otherwise each thread's heap keeps the largest blocks that it ever had. */
  if (batch.threads > FEW_THREADS)
    {
      mallopt (M_MMAP_THRESHOLD, LARGE_BLOCK);
      mallopt (M_TRIM_THRESHOLD, 4 * LARGE_BLOCK);
    }
  context_init (&batch.context, &context->settings, context->cancel);
  struct error *err = find_inputs (&batch.scan, context, job);
  if (!err && batch.scan.profiles.count + batch.scan.containers.count > 0)
    err = mirror_init (&batch.mirror, job->output, &context->settings,
                       job->needs_pages);
  if (!err && !(err = prepare_containers (&batch)))
    convert_all (&batch);
  return err;
}
