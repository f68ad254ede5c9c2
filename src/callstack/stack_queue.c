/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "callstack/stack_queue.h"

#include <inttypes.h>

#include "base/threads.h"
#include "callstack/run.h"
#include "program/program.h"

enum
{
  /* The stacks of all waiting recordings are in memory at once.  */
  QUEUE_LIMIT = 16
};

struct stack_job
{
  struct recorded_run run;
  char *name;
  uint32_t thread;
  struct error *error;
};

static void
clear_jobs (struct stack_queue *queue)
{
  VECTOR_FOR_EACH (job, &queue->jobs)
    {
      recording_deinit (&job->run.recording);
      free (job->name);
      stack_list_deinit (&job->run.stacks);
      free (job->run.facts.items);
      error_free (job->error);
    }
  queue->jobs.count = 0;
}

void
stack_queue_deinit (struct stack_queue *queue)
{
  clear_jobs (queue);
  free (queue->jobs.items);
}

static void
run_job (void *data, size_t number)
{
  const struct stack_queue *queue = data;
  struct stack_job *job = &queue->jobs.items[number];
  job->error = run_estimate (&job->run, queue->mode);
}

/* A range of the whole is the sum of the files' ranges.  Until the end, an
   upper bound lacks each file's bound for the functions that it does not list.
 */
static void
add_ranges (struct stack_queue *queue, struct stack_job *job,
            struct profile *profile)
{
  struct recorded_run *run = &job->run;
  VECTOR_SORT (&run->facts, start);
  VECTOR_FOR_EACH (facts, &run->facts)
    {
      if (run->is_one_of_many && facts->inclusive_max)
        VECTOR_PUSH (&profile->file_ranges,
                     (struct file_range){
                         facts->start, facts->inclusive_min,
                         facts->inclusive_max,
                         profile->file_of_thread.items[job->thread - 1] });
      facts->inclusive_max -= run->unlisted_max;
    }
  queue->unlisted_max += run->unlisted_max;
  VECTOR_APPEND (&profile->facts, &run->facts);
}

static void
merge_facts (facts_list *all)
{
  size_t kept = 0;
  VECTOR_SORT (all, start);
  VECTOR_FOR_EACH (facts, all)
    if (kept && all->items[kept - 1].start == facts->start)
      {
        struct function_facts *sum = &all->items[kept - 1];
        sum->inclusive_min += facts->inclusive_min;
        sum->inclusive_max += facts->inclusive_max;
        sum->is_startup |= facts->is_startup;
        sum->is_outside_range |= facts->is_outside_range;
        sum->has_arc |= facts->has_arc;
        sum->may_miss_calls |= facts->may_miss_calls;
      }
    else
      all->items[kept++] = *facts;
  all->count = kept;
}

static struct error *
join_profile (struct stack_queue *queue, struct stack_job *job,
              struct profile *profile)
{
  const struct recorded_run *run = &job->run;
  struct error *err
      = job->error ? job->error
                   : stack_list_add_to (&run->stacks, job->thread, profile);
  job->error = NULL;
  uint32_t metric = run->metric;
  if (!err && metric >= METRIC_FIRST_COUNTER && metric < METRIC_LIMIT)
    err = counter_metric (
        &profile->counters,
        run->stacks.counters.items[metric - METRIC_FIRST_COUNTER], &metric);
  if (err)
    return error_wrap (err, "%s", job->name);
  add_ranges (queue, job, profile);
  queue->metrics |= metric < METRIC_LIMIT ? 1U << metric : 0;
  queue->inferred_time += run->stacks.inferred_time;
  queue->calls_without_site += run->calls_without_site;
  queue->mcount = max_u64 (queue->mcount, run->mcount);
  return NULL;
}

static struct error *
flush (struct stack_queue *queue, struct profile *profile)
{
  threads_run ((struct thread_work){ .run = run_job,
                                     .data = queue,
                                     .task_count = queue->jobs.count },
               queue->threads);
  struct error *err = NULL;
  for (size_t i = 0; !err && i < queue->jobs.count; i++)
    err = join_profile (queue, &queue->jobs.items[i], profile);
  clear_jobs (queue);
  merge_facts (&profile->facts);
  return err;
}

struct error *
stack_queue_add (struct stack_queue *queue, const char *name,
                 struct recording *recording, uint32_t thread,
                 struct profile *profile)
{
  struct recorded_run run = { .recording = *recording,
                              .image = profile->modules.items[0],
                              .is_one_of_many = profile->files.count > 0 };
  VECTOR_PUSH (&queue->jobs,
               (struct stack_job){ run, xstrdup (name), thread, NULL });
  *recording = (struct recording){ 0 };
  return queue->jobs.count == QUEUE_LIMIT ? flush (queue, profile) : NULL;
}

/* Ranges of different metrics cannot be added up, so they prove nothing.  */
static void
finish_ranges (const struct stack_queue *queue, struct profile *profile)
{
  bool is_known = !(queue->metrics & ~(1U << profile_main_metric (profile)));
  VECTOR_FOR_EACH (facts, &profile->facts)
    {
      facts->inclusive_min = is_known ? facts->inclusive_min : 0;
      facts->inclusive_max
          = is_known ? facts->inclusive_max + queue->unlisted_max : UINT64_MAX;
    }
  if (!is_known)
    profile->file_ranges.count = 0;
}

struct error *
stack_queue_finish (struct stack_queue *queue, const char *name,
                    struct recording *sum, struct profile *profile,
                    text_list *warnings)
{
  const struct image *image = profile->modules.items[0];
  AUTO_VECTOR span_list range = { 0 };
  profiled_range_init (&range, sum, image);
  struct error *err = profile->files.count
                          ? NULL
                          : stack_queue_add (queue, name, sum, 1, profile);
  if (err || (err = flush (queue, profile)))
    return err;
  finish_ranges (queue, profile);
  if (image->has_libraries && program_code (image))
    libraries_list_calls (program_code (image), queue->mcount, profile);
  profiled_range_describe (&range, profile, warnings);
  if (queue->calls_without_site && !image->target.loses_callers)
    note_add (
        &profile->notes, NOTE_REMARK,
        "The code has no call instruction where the profile puts %" PRIu64
        " call%s, so the caller is left unknown. A signal handler and a "
        "coroutine are entered in that way.",
        queue->calls_without_site, plural (queue->calls_without_site));
  return NULL;
}
