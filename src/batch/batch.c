#include "batch/batch.h"

#include "batch/mirror.h"
#include "batch/resource_limits.h"
#include "batch/scan.h"
#include "convert/convert.h"

struct batch
{
  struct context *context;
  struct scan scan;
  struct program_index index;
  struct mirror mirror;
  atomic_size_t next, done;

  pthread_mutex_t report_lock;
  batch_reporter *report;
  void *report_data;
};

static void
batch_deinit (struct batch *batch)
{
  program_index_deinit (&batch->index);
  scan_deinit (&batch->scan);
  mirror_deinit (&batch->mirror);
}

static void
report (struct batch *batch, struct batch_result *result)
{
  pthread_mutex_lock (&batch->report_lock);
  result->files_done = batch->done;
  result->file_count = batch->scan.profiles.count;
  batch->report (batch->report_data, result);
  pthread_mutex_unlock (&batch->report_lock);
}

/* Report what became of PROFILE, and release ERR.  */
static void
finish (struct batch *batch, const char *profile,
        const struct mirror_entry *entry, const struct conversion *conversion,
        struct error *err)
{
  struct batch_result result = { .profile = profile, .error = err };
  if (err)
    result.status = BATCH_FAILED;
  else
    {
      result.status
          = entry->state == ENTRY_CURRENT ? BATCH_CURRENT : BATCH_CONVERTED;
      result.experiment = entry->path;
    }
  if (conversion && conversion->builder.profile.modules.count)
    result.program = conversion->builder.profile.modules.items[0]->path;
  if (conversion && result.status == BATCH_CONVERTED)
    result.notes = &conversion->builder.notes;
  if (!err || !*batch->context->cancel)
    report (batch, &result);
  error_free (err);
}

static struct error *
store (struct batch *batch, struct mirror_entry *entry,
       struct conversion *conversion)
{
  CLEANUP (outputs_deinit)
  struct outputs outputs
      = { .experiment = {
              .path = xstrdup (entry->path),
              .naming
              = entry->state == ENTRY_STALE ? NAMING_REPLACE : NAMING_EXACT,
              .origin = entry->origin,
              .store = batch->mirror.store,
          } };
  struct error *err = conversion_write (conversion, &outputs);
  if (!err)
    return NULL;

  /* Another process may have been given the same profile.  */
  error_free (mirror_entry_inspect (entry));
  if (entry->state != ENTRY_CURRENT)
    return err;
  error_free (err);
  return NULL;
}

static void
convert_process (struct batch *batch, struct profile_file *file,
                 size_t process, struct mirror_entry *entry)
{
  CLEANUP (conversion_deinit) struct conversion conversion;
  conversion_init (&conversion, batch->context, NULL, &batch->index);
  struct error *err = conversion_add (&conversion, file, process);
  finish (batch, file->path, entry, &conversion,
          err ? err : store (batch, entry, &conversion));
}

/* Each of several processes in one file gets an experiment of its own.  */
static void
convert_processes (struct batch *batch, struct profile_file *file,
                   const struct stat *status, size_t count)
{
  for (size_t i = 0; i < count; i++)
    {
      CLEANUP (mirror_entry_deinit) struct mirror_entry entry;
      struct error *err = mirror_entry_init (&entry, &batch->mirror,
                                             file->path, status, i + 1);
      if (err || entry.state == ENTRY_CURRENT)
        finish (batch, file->path, &entry, NULL, err);
      else
        convert_process (batch, file, i, &entry);
    }
}

static void
convert_file (struct batch *batch, const char *path)
{
  CLEANUP (mirror_entry_deinit) struct mirror_entry entry = { 0 };
  CLEANUP (profile_file_deinit) struct profile_file file = { 0 };
  recording_list *recordings = NULL;
  struct stat status;
  struct error *err
      = stat (path, &status) == 0
            ? mirror_entry_init (&entry, &batch->mirror, path, &status, 0)
            : error_errno ("%s", path);
  if (!err && entry.state != ENTRY_CURRENT
      && !(err
           = profile_file_read (&file, path, &batch->context->settings.hints)))
    err = profile_file_parse (&file, NULL, &recordings);
  batch->done++;
  if (err || !recordings)
    finish (batch, path, &entry, NULL, err);
  else if (recordings->count == 1)
    convert_process (batch, &file, 0, &entry);
  else
    convert_processes (batch, &file, &status, recordings->count);
}

static void *
work (void *argument)
{
  struct batch *batch = argument;
  for (size_t i; !*batch->context->cancel
                 && (i = batch->next++) < batch->scan.profiles.count;)
    convert_file (batch, batch->scan.profiles.items[i]);
  return NULL;
}

/* This thread works too, so the work is done even if no other can start.  */
static void
work_on_threads (struct batch *batch, size_t count)
{
  AUTO_VECTOR VECTOR (pthread_t) others = { 0 };
  pthread_t thread;
  while (others.count + 1 < count
         && pthread_create (&thread, NULL, work, batch) == 0)
    VECTOR_PUSH (&others, thread);
  work (batch);
  VECTOR_FOR_EACH (other, &others)
    pthread_join (*other, NULL);
}

static struct error *
find_inputs (struct scan *scan, const struct context *context,
             const struct batch_job *job)
{
  struct error *err = NULL;
  for (size_t i = 0; i < job->path_count; i++)
    scan_path (scan, context, job->paths[i], true);
  VECTOR_FOR_EACH (path, &job->program_paths)
    scan_path (scan, context, *path, false);
  VECTOR_FOR_EACH (list, &job->lists)
    if ((err = scan_list (scan, context, *list)))
      return err;
  scan_finish (scan);
  return context_check_cancel (context);
}

struct error *
batch_run (struct context *context, const struct batch_job *job,
           batch_reporter *reporter, void *data)
{
  CLEANUP (batch_deinit)
  struct batch batch = { .context = context,
                         .index.lock = PTHREAD_MUTEX_INITIALIZER,
                         .report_lock = PTHREAD_MUTEX_INITIALIZER,
                         .report = reporter,
                         .report_data = data };
  struct error *err = find_inputs (&batch.scan, context, job);
  if (err
      || (batch.scan.profiles.count
          && (err
              = mirror_init (&batch.mirror, job->output, &context->settings))))
    return err;
  VECTOR_FOR_EACH (each, &batch.scan.unreadable)
    report (&batch, &(struct batch_result){ .status = BATCH_FAILED,
                                            .profile = each->path,
                                            .error = each->error });
  struct resource_limits limits = resource_limits_find (job->threads);
  VECTOR_FOR_EACH (path, &batch.scan.programs)
    program_index_add (&batch.index, *path, *path);
  context->images.open_room = limits.open_programs;
  work_on_threads (&batch,
                   min_u64 (limits.threads, batch.scan.profiles.count));
  return NULL;
}
