/* A container whose experiments are all up to date is not read at first.  If a
   profile might then have a better program in one, it waits for a second
   round, before which those containers are read for their programs.  */

#include "batch/batch.h"

#include <inttypes.h>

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
  run_list runs;         /* For a member: its processes.  */
  bool is_done, has_failed;
};

struct batch
{
  struct context context;
  unsigned threads;
  struct scan scan;
  struct mirror mirror;
  char *options; /* As in struct origin.  */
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
  VECTOR_FOR_EACH (task, &batch->tasks)
    free (task->runs.items);
  free (batch->tasks.items);
  free (batch->options);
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

/* One process of a profile, and its place in the tree.  */
struct place
{
  struct origin wanted;
  struct stored stored;
  enum stored_state state;
  text_list notes;
};

static void
place_deinit (struct place *place)
{
  free (place->wanted.source);
  stored_deinit (&place->stored);
  text_list_deinit (&place->notes);
}

/* Fill the zeroed PLACE.  STATUS is the profile's, unless only its content is
   known.  */
static struct error *
place_init (struct place *place, const struct batch *batch,
            const struct run_id *run, const struct stat *status)
{
  place->wanted = (struct origin){ .source = text_printable (mirror_source (
                                       &batch->mirror, run->path)),
                                   .size = (uint64_t)status->st_size,
                                   .date = status->st_mtim,
                                   .content = run->content,
                                   .options = batch->options,
                                   .totals = run->totals };
  struct error *err = mirror_find (&batch->mirror, run, &place->stored);
  if (!err)
    place->state = stored_state (&place->stored, &place->wanted,
                                 batch->context.settings.pages);
  return err;
}

/* Whether RUN's experiment needs no program, because it stays as it is.  */
static bool
is_settled (const struct place *place)
{
  return place->state == STORED_CURRENT
         || place->state == STORED_WITHOUT_BUILD;
}

static void
add_reason_to_keep (struct place *place, struct error *reason)
{
  AUTO_FREE char *text = error_describe (reason, true);
  text_list_add (&place->notes, "%s. The old experiment is kept.", text);
  error_free (reason);
}

static struct batch_result
left_as_it_is (const char *path, struct place *place)
{
  const struct origin *found = &place->stored.origin;
  if (place->state == STORED_WITHOUT_BUILD)
    add_reason_to_keep (
        place,
        error_advise (
            error_new ("%s: not made again, because versions 1.0 and "
                       "2.0 did not record the build",
                       place->stored.path),
            NULL, "For a new one, move it away and run the batch again"));
  bool is_kept = place->state != STORED_CURRENT;
  return (struct batch_result){ .status = is_kept ? BATCH_KEPT : BATCH_CURRENT,
                                .profile = path,
                                .experiment = place->stored.path,
                                .totals = found->knows_build
                                              ? &found->totals
                                              : &place->wanted.totals,
                                .notes = is_kept ? &place->notes : NULL };
}

/* Whether only the build that the experiment records may convert it again.  */
static bool
needs_recorded_build (const struct place *place)
{
  return place->state == STORED_OTHER_OPTIONS
         || place->state == STORED_WITHOUT_PAGE;
}

static struct error *
check_build (struct place *place, const struct image *program)
{
  const struct stored *stored = &place->stored;
  place->wanted.program = origin_hash_program (program);
  struct error *err = program ? image_check_unchanged (program) : NULL;
  if (err || place->state == STORED_NO_SUCH_RUN || !stored->origin.is_whole
      || !stored->origin.knows_build
      || origin_has_program (&stored->origin, program))
    return err;
  const char *name = program ? program->path : "the profile alone";
  if (needs_recorded_build (place))
    return error_advise (
        error_new ("%s: not made again from %s, because it was made from "
                   "another build",
                   stored->path, name),
        NULL,
        "Name the folder of the original build with --exe-path, or move the "
        "experiment away");
  text_list_add (&place->notes,
                 "The damaged experiment was made from another build than "
                 "%s, so the names may now be wrong.",
                 name);
  return NULL;
}

static struct error *
store (const struct batch *batch, struct place *place,
       struct conversion *conversion)
{
  const struct settings *settings = &batch->context.settings;
  const struct stored *stored = &place->stored;
  struct conversion_result result = conversion_result (conversion);
  struct error *err = check_build (place, result.program);
  if (err
      || (err = conversion_finish (
              conversion,
              (struct output_needs){ .lines = true, .sources = true })))
    return err;
  text_list_extend (&place->notes, result.warnings);
  place->wanted.totals = *result.totals;
  if (place->state == STORED_WITHOUT_PAGE)
    return stored_add_page (stored, result.table);
  /* An overview may already link to the page in this place.  */
  struct new_experiment fresh
      = { .table = result.table,
          .origin = &place->wanted,
          .with_code = settings->archive != ARCHIVE_OFF,
          .with_page = settings->pages || stored->has_page,
          .shared = batch->mirror.shared };
  return stored_succeed (stored, &fresh, &place->notes);
}

/* If RUN's experiment is up to date, finish with that.  */
static bool
skip_if_current (struct batch *batch, struct task *task,
                 const struct run_id *run)
{
  CLEANUP (place_deinit) struct place place = { 0 };
  error_free (place_init (&place, batch, run, &task->profile->status));
  if (place.state == STORED_CURRENT)
    finish (batch, task, left_as_it_is (run->path, &place));
  return place.state == STORED_CURRENT;
}

/* Convert RUN, which is in FILE, unless it has to wait.  */
static void
convert_run (struct batch *batch, struct task *task, struct profile_file *file,
             const struct run_id *run, struct place *place)
{
  CLEANUP (conversion_release)
  struct conversion *conversion
      = conversion_new (&batch->context, NULL, &batch->index, 1);
  struct error *err
      = conversion_add (conversion, file, run->process - (run->process > 0));
  const struct image *program = conversion_result (conversion).program;
  if (batch->has_unread && !task->profile->is_report
      && (err || (program && may_find_better (batch, task, program))))
    {
      error_free (err);
      return;
    }
  err = err ? explain_no_program (batch, task, err)
            : store (batch, place, conversion);
  if (err && needs_recorded_build (place) && !err->is_from_system
      && !*batch->context.cancel)
    {
      add_reason_to_keep (place, err);
      finish (batch, task, left_as_it_is (run->path, place));
      return;
    }
  struct batch_result converted = { .status = BATCH_CONVERTED,
                                    .profile = run->path,
                                    .experiment = place->stored.path,
                                    .totals = &place->wanted.totals,
                                    .notes = &place->notes };
  struct batch_result result = err ? failure (run->path, err) : converted;
  result.program = program ? program->path : NULL;
  /* Another process may have been given the same profile.  */
  if (!err || !skip_if_current (batch, task, run))
    finish (batch, task, result);
  error_free (err);
}

static void
take_run (struct batch *batch, struct task *task, struct profile_file *file,
          const struct run_id *run)
{
  CLEANUP (place_deinit) struct place place = { 0 };
  struct error *err = place_init (&place, batch, run, &task->profile->status);
  if (err)
    finish (batch, task, failure (run->path, err));
  else if (is_settled (&place))
    finish (batch, task, left_as_it_is (run->path, &place));
  else
    convert_run (batch, task, file, run, &place);
  error_free (err);
}

/* Each of several processes in one file gets an experiment of its own.  */
static struct error *
take_profile (struct batch *batch, struct task *task)
{
  CLEANUP (profile_file_deinit) struct profile_file file = { 0 };
  const struct found_file *profile = task->profile;
  recording_list *list = NULL;
  struct error *err = profile_file_read (&file, profile->file, profile->path,
                                         &batch->context.settings.hints);
  if (err || (err = profile_file_parse (&file, NULL, &list)))
    return err;
  /* A C library's profile proves its program, so the first that fits will do.
     For any other, all candidates count.  */
  if (batch->has_unread && !task->profile->is_report
      && (list->count > 1 || list->items->range_rule != RANGE_TO_ETEXT))
    return NULL;
  uint64_t content = hash_bytes (0, file.bytes.data, file.bytes.size);
  task->runs.count = 0;
  for (size_t i = 0; i < list->count; i++)
    {
      struct run_id run = { profile->path, list->count > 1 ? i + 1 : 0,
                            content, recording_totals (&list->items[i]) };
      if (task->container)
        VECTOR_PUSH (&task->runs, run);
      take_run (batch, task, &file, &run);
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
  if (task->is_done
      || (!task->container && skip_if_current (batch, task, &unread)))
    return;
  struct error *err = take_profile (batch, task);
  if (err)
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
  AUTO_FREE struct place *places = XCNEWVEC (struct place, runs.count);
  for (size_t i = 0; is_current && i < runs.count; i++)
    {
      struct place *place = &places[i];
      error_free (
          place_init (place, batch, &runs.items[i], &(struct stat){ 0 }));
      is_current = is_settled (place);
      stored_close (&place->stored);
    }
  for (size_t i = 0; i < runs.count; i++)
    {
      if (is_current)
        report (batch, left_as_it_is (paths.items[i], &places[i]));
      place_deinit (&places[i]);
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

static char *
describe_options (const struct settings *settings)
{
  return xasprintf (
      "archive %d\nformat %s\nrate %.17g\nload-bias %d 0x%" PRIx64 "\n%s%s%s",
      settings->archive,
      settings->hints.format ? settings->hints.format : "any",
      settings->hints.rate, settings->bias.is_given, settings->bias.value,
      settings->short_names ? "short-names\n" : "",
      settings->inline_frames ? "inline\n" : "",
      settings->stack_mode == STACKS_RECORDED ? "stacks recorded\n" : "");
}

struct error *
batch_run (const struct context *context, const struct batch_job *job,
           batch_reporter *reporter, void *data)
{
  CLEANUP (batch_deinit)
  struct batch batch = { .threads = threads_usable (job->threads),
                         .options = describe_options (&context->settings),
                         .index.lock = PTHREAD_MUTEX_INITIALIZER,
                         .report_lock = PTHREAD_MUTEX_INITIALIZER,
                         .report = reporter,
                         .report_data = data };
  context_init (&batch.context, &context->settings, context->cancel);
  struct error *err = find_inputs (&batch.scan, context, job);
  if (!err && batch.scan.profiles.count + batch.scan.containers.count > 0)
    err = mirror_init (&batch.mirror, job->output);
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
