#include "callstack/stack_queue.h"

#include "base/threads.h"
#include "callstack/graph_builder.h"
#include "callstack/ranges.h"
#include "callstack/synth.h"
#include "program/program.h"

enum
{
  /* The stacks of all waiting recordings are in memory at once.  */
  QUEUE_LIMIT = 16
};

struct stack_job
{
  struct recording recording;
  const struct image *image;
  char *name;
  uint32_t thread;
  struct stack_list list;
  struct error *error;
};

static void
clear_jobs (struct stack_queue *queue)
{
  VECTOR_FOR_EACH (job, &queue->jobs)
    {
      recording_deinit (&job->recording);
      free (job->name);
      stack_list_deinit (&job->list);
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

/* The graph of a recording, with what it was made from.  */
struct model
{
  struct code_cache no_code;
  struct graph graph;
  struct callbacks callbacks;
};

static void
model_deinit (struct model *model)
{
  graph_deinit (&model->graph);
  callbacks_deinit (&model->callbacks);
}

static void
model_init (struct model *model, const struct stack_queue *queue,
            struct stack_job *job, text_list *counters)
{
  struct code_cache *cache = program_code (job->image);
  model->no_code.image = job->image;
  job->error
      = graph_build (&model->graph, &model->callbacks, &job->recording,
                     cache ? cache : &model->no_code, queue->mode, counters);
}

static void
synthesise (const struct model *model, const struct stack_queue *queue,
            struct stack_job *job)
{
  /* Arcs that count samples already say how time is shared.  */
  if (!job->error)
    synth_stacks (&model->graph, job->image,
                  job->recording.arcs_are_samples ? STACKS_RECORDED
                                                  : queue->mode,
                  &job->list);
}

static void
make_stacks (void *data, size_t number)
{
  const struct stack_queue *queue = data;
  struct stack_job *job = &queue->jobs.items[number];
  CLEANUP (model_deinit) struct model model = { 0 };
  model_init (&model, queue, job, &job->list.counters);
  synthesise (&model, queue, job);
}

static struct error *
join_profile (struct stack_queue *queue, struct stack_job *job,
              struct profile *profile)
{
  struct error *err
      = job->error ? job->error
                   : stack_list_add_to (&job->list, job->thread, profile);
  job->error = NULL;
  queue->inferred_time += job->list.inferred_time;
  return error_wrap (err, "%s", job->name);
}

static struct error *
flush (struct stack_queue *queue, struct profile *profile)
{
  threads_run ((struct thread_work){ .run = make_stacks,
                                     .data = queue,
                                     .task_count = queue->jobs.count },
               queue->threads);
  struct error *err = NULL;
  for (size_t i = 0; !err && i < queue->jobs.count; i++)
    err = join_profile (queue, &queue->jobs.items[i], profile);
  clear_jobs (queue);
  return err;
}

static struct stack_job *
add_job (struct stack_queue *queue, const char *name,
         struct recording *recording, uint32_t thread,
         const struct profile *profile)
{
  VECTOR_PUSH (&queue->jobs,
               (struct stack_job){ .recording = *recording,
                                   .image = profile->modules.items[0],
                                   .name = xstrdup (name),
                                   .thread = thread });
  *recording = (struct recording){ 0 };
  return VECTOR_LAST (&queue->jobs);
}

struct error *
stack_queue_add (struct stack_queue *queue, const char *name,
                 struct recording *recording, uint32_t thread,
                 struct profile *profile)
{
  add_job (queue, name, recording, thread, profile);
  return queue->jobs.count == QUEUE_LIMIT ? flush (queue, profile) : NULL;
}

struct error *
stack_queue_finish (struct stack_queue *queue, const char *name,
                    struct recording *sum, struct profile *profile)
{
  struct error *err = flush (queue, profile);
  if (err)
    return err;
  struct stack_job *job = add_job (queue, name, sum, 1, profile);
  bool has_stacks = profile->files.count > 0;
  CLEANUP (model_deinit) struct model model = { 0 };
  model_init (&model, queue, job,
              has_stacks ? &profile->counters : &job->list.counters);
  if (!has_stacks)
    synthesise (&model, queue, job);
  if (!(err = join_profile (queue, job, profile)))
    ranges_add (&model.graph, &job->recording, &model.callbacks, profile);
  clear_jobs (queue);
  return err;
}
