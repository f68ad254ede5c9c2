#include "callstack/stack_queue.h"

#include "callstack/graph_builder.h"
#include "callstack/synth.h"

enum
{
  /* One thread reads the files and joins the lists, and cannot feed more.  */
  MOST_THREADS = 8
};

static struct stack_job *
job_at (struct stack_queue *queue, size_t number)
{
  return &queue->jobs[number % STACK_QUEUE_SIZE];
}

static void
job_deinit (struct stack_job *job)
{
  recording_deinit (&job->recording);
  free (job->name);
  stack_list_deinit (&job->list);
  error_free (job->error);
}

static void
make_stacks (struct stack_job *job, enum stack_mode mode)
{
  CLEANUP (graph_deinit) struct graph graph = { 0 };
  job->error = graph_build (&graph, &job->recording, job->image, mode,
                            &job->list.counters);
  /* Arcs that count samples say nothing of loops, and share time as it was. */
  if (job->recording.arcs_are_samples)
    mode = STACKS_RECORDED;
  if (!job->error)
    synth_stacks (&graph, job->image, mode, &job->list);
}

/* Do the jobs that nobody has started, until *STOP is set.  */
static void
work_until (struct stack_queue *queue, const bool *stop)
{
  pthread_mutex_lock (&queue->lock);
  while (!*stop)
    if (queue->started == queue->added)
      pthread_cond_wait (&queue->changed, &queue->lock);
    else
      {
        struct stack_job *job = job_at (queue, queue->started++);
        pthread_mutex_unlock (&queue->lock);
        make_stacks (job, queue->mode);
        pthread_mutex_lock (&queue->lock);
        job->is_done = true;
        pthread_cond_broadcast (&queue->changed);
      }
  pthread_mutex_unlock (&queue->lock);
}

static void *
run_worker (void *argument)
{
  struct stack_queue *queue = argument;
  work_until (queue, &queue->is_closing);
  return NULL;
}

/* The caller works too, so the jobs are done even if no worker can start.  */
static void
add_worker_if_useful (struct stack_queue *queue)
{
  uint64_t useful = min_u64 (min_u64 (queue->threads, MOST_THREADS),
                             queue->added - queue->joined);
  pthread_t worker;
  if (queue->workers.count + 1 < useful
      && pthread_create (&worker, NULL, run_worker, queue) == 0)
    VECTOR_PUSH (&queue->workers, worker);
}

void
stack_queue_deinit (struct stack_queue *queue)
{
  if (!queue->added)
    return;
  pthread_mutex_lock (&queue->lock);
  queue->is_closing = true;
  pthread_cond_broadcast (&queue->changed);
  pthread_mutex_unlock (&queue->lock);
  VECTOR_FOR_EACH (worker, &queue->workers)
    pthread_join (*worker, NULL);
  free (queue->workers.items);
  while (queue->joined < queue->added)
    job_deinit (job_at (queue, queue->joined++));
}

static struct error *
join_oldest (struct stack_queue *queue, struct profile *profile)
{
  struct stack_job *oldest = job_at (queue, queue->joined++);
  work_until (queue, &oldest->is_done);
  CLEANUP (job_deinit) struct stack_job job = *oldest;
  struct error *err = job.error
                          ? job.error
                          : stack_list_add_to (&job.list, job.thread, profile);
  job.error = NULL;
  queue->inferred_time += job.list.inferred_time;
  return error_wrap (err, "%s", job.name);
}

struct error *
stack_queue_add (struct stack_queue *queue, const char *name,
                 struct recording *recording, uint32_t thread,
                 struct profile *profile)
{
  if (!queue->added)
    {
      pthread_mutex_init (&queue->lock, NULL);
      pthread_cond_init (&queue->changed, NULL);
    }
  *job_at (queue, queue->added)
      = (struct stack_job){ .recording = *recording,
                            .image = profile->modules.items[0],
                            .name = xstrdup (name),
                            .thread = thread };
  *recording = (struct recording){ 0 };
  pthread_mutex_lock (&queue->lock);
  queue->added++;
  pthread_cond_broadcast (&queue->changed);
  pthread_mutex_unlock (&queue->lock);
  add_worker_if_useful (queue);
  return queue->added - queue->joined == STACK_QUEUE_SIZE
             ? join_oldest (queue, profile)
             : NULL;
}

struct error *
stack_queue_flush (struct stack_queue *queue, struct profile *profile)
{
  struct error *err = NULL;
  while (!err && queue->joined < queue->added)
    err = join_oldest (queue, profile);
  return err;
}
