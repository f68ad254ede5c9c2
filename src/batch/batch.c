#include "batch/batch.h"

#include "batch/allowance.h"
#include "batch/candidates.h"
#include "batch/mirror.h"
#include "batch/scan.h"
#include "convert/assembly.h"
#include "convert/destination.h"

struct batch
{
  struct context *context;
  struct scan scan;
  struct candidates candidates;
  struct mirror mirror;
  atomic_size_t next, done;

  pthread_mutex_t report_lock;
  batch_reporter *report;
  void *report_data;
};

/* One recording on its way to an experiment.  */
struct task
{
  const char *profile;
  size_t process; /* As for slot_init.  */
  struct slot slot;
  enum slot_state state;
  struct choice program;
  struct assembly assembly;
};

static void
batch_deinit (struct batch *batch)
{
  candidates_deinit (&batch->candidates);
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

static struct error *
task_init (struct task *task, struct batch *batch, const char *profile,
           const struct stat *status, size_t process)
{
  *task = (struct task){ .profile = profile, .process = process };
  slot_init (&task->slot, &batch->mirror, profile, status, process);
  return slot_inspect (&task->slot, &task->state);
}

/* Report the outcome, and release TASK and ERR.  */
static void
task_finish (struct task *task, struct batch *batch, struct error *err)
{
  struct batch_result result = { .profile = task->profile, .error = err };
  if (err)
    result.status = BATCH_FAILED;
  else
    result.status
        = task->state == SLOT_CURRENT ? BATCH_CURRENT : BATCH_CONVERTED;
  result.experiment = err ? NULL : task->slot.path;
  result.program = task->assembly.profile.modules.count
                       ? task->assembly.profile.modules.items[0]->path
                       : NULL;
  result.facts
      = result.status == BATCH_CONVERTED ? &task->assembly.facts : NULL;
  if (!err || !*batch->context->cancel)
    report (batch, &result);
  error_free (err);
  assembly_deinit (&task->assembly);
  choice_deinit (&task->program);
  slot_deinit (&task->slot);
}

/* Some files read differently once their system or layout is known.  */
static bool
needs_second_reading (const struct recording *recording,
                      const struct target *target)
{
  return target->system != SYSTEM_OTHER || target->machine == EM_386
         || target->word_size != recording->word_size
         || target->big_endian != recording->big_endian;
}

static struct error *
assemble (struct task *task, struct batch *batch, struct recording *recording)
{
  CLEANUP (recording_list_deinit) recording_list again = { 0 };
  struct error *err = candidates_choose (&batch->candidates, task->profile,
                                         recording, &task->program);
  if (err)
    return err;
  struct image *image = task->program.image;
  assembly_init (&task->assembly, batch->context, image);
  if (task->process == 0 && needs_second_reading (recording, &image->target))
    {
      if ((err = context_read (batch->context, task->profile, image, &again)))
        return err;
      recording = again.items;
    }
  err = assembly_add (&task->assembly, task->profile, recording,
                      task->program.bias);
  return err ? err : assembly_finish (&task->assembly);
}

static struct error *
assemble_trace (struct task *task, struct batch *batch,
                const struct recording *recording)
{
  assembly_init (&task->assembly, batch->context, NULL);
  struct error *err = assembly_add_trace (&task->assembly, task->profile,
                                          recording, &batch->scan.programs);
  return err ? err : assembly_finish (&task->assembly);
}

static struct error *
store (struct task *task, struct batch *batch)
{
  CLEANUP (destination_deinit)
  struct destination destination
      = { .path = xstrdup (task->slot.path),
          .supply.store = batch->mirror.store,
          .naming
          = task->state == SLOT_STALE ? NAMING_REPLACE : NAMING_EXACT };
  struct error *err = slot_prepare (&task->slot);
  if (err
      || (err
          = destination_stage (&destination, batch->context,
                               &task->assembly.profile, task->slot.origin)))
    return err;
  if (!(err
        = destination_commit (&destination, &task->assembly.facts.warnings)))
    return NULL;

  /* Another process may have been given the same profile.  */
  error_free (slot_inspect (&task->slot, &task->state));
  if (task->state != SLOT_CURRENT)
    return err;
  error_free (err);
  return NULL;
}

static struct error *
convert_recording (struct task *task, struct batch *batch,
                   struct recording *recording)
{
  struct error *err = trace_is_present (&recording->trace)
                          ? assemble_trace (task, batch, recording)
                          : assemble (task, batch, recording);
  return err ? err : store (task, batch);
}

static void
convert_processes (struct batch *batch, const char *profile,
                   const struct stat *status, recording_list *recordings)
{
  for (size_t i = 0; i < recordings->count; i++)
    {
      struct task task;
      struct error *err = task_init (&task, batch, profile, status, i + 1);
      if (!err && task.state != SLOT_CURRENT)
        err = convert_recording (&task, batch, &recordings->items[i]);
      task_finish (&task, batch, err);
    }
}

static void
convert_file (struct batch *batch, const char *profile)
{
  CLEANUP (recording_list_deinit) recording_list recordings = { 0 };
  struct task task = { .profile = profile };
  struct stat status;
  struct error *err = stat (profile, &status) == 0
                          ? task_init (&task, batch, profile, &status, 0)
                          : error_errno ("%s", profile);
  if (!err && task.state != SLOT_CURRENT)
    err = context_read (batch->context, profile, NULL, &recordings);
  if (!err && recordings.count == 1)
    err = convert_recording (&task, batch, recordings.items);
  batch->done++;
  if (err || recordings.count <= 1)
    task_finish (&task, batch, err);
  else
    {
      slot_deinit (&task.slot);
      convert_processes (batch, profile, &status, &recordings);
    }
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
  struct allowance allowance = allowance_find (job->threads);
  candidates_init (&batch.candidates, context, &batch.scan.programs,
                   allowance.open_programs);
  work_on_threads (&batch,
                   min_u64 (allowance.threads, batch.scan.profiles.count));
  return NULL;
}
