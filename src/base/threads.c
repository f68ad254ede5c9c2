#include "base/threads.h"

#include <signal.h>
#include <sys/sysinfo.h>

#include "base/vector.h"

struct queue
{
  struct thread_work work;
  atomic_size_t next;
};

static void *
take_tasks (void *argument)
{
  struct queue *queue = argument;
  const struct thread_work *work = &queue->work;
  for (size_t task; !(work->cancel && *work->cancel)
                    && (task = queue->next++) < work->task_count;)
    work->run (work->data, task);
  return NULL;
}

/* This thread works too, so the work is done even if no other can start.  */
void
threads_run (struct thread_work work, unsigned threads)
{
  struct queue queue = { .work = work };
  AUTO_VECTOR VECTOR (pthread_t) others = { 0 };
  pthread_t thread;
  VECTOR_RESERVE (&others, threads);
  while (others.count + 1 < min_u64 (threads, work.task_count)
         && pthread_create (&thread, NULL, take_tasks, &queue) == 0)
    VECTOR_PUSH (&others, thread);
  take_tasks (&queue);
  VECTOR_FOR_EACH (other, &others)
    pthread_join (*other, NULL);
}

unsigned
threads_for (size_t amount, size_t share)
{
  return amount < share
             ? 1
             : (unsigned)min_u64 (1 + amount / share, (uint64_t)get_nprocs ());
}

/* The new thread takes no signals from outside, so that they still end a wait
   of this one.  A fault in a mapped file must reach its handler.  */
void
background_start (struct background *task, void *(*run) (void *data),
                  void *data)
{
  sigset_t all, before;
  sigfillset (&all);
  sigdelset (&all, SIGBUS);
  pthread_sigmask (SIG_SETMASK, &all, &before);
  task->is_running = pthread_create (&task->thread, NULL, run, data) == 0;
  pthread_sigmask (SIG_SETMASK, &before, NULL);
}

void
background_wait (struct background *task)
{
  if (task->is_running)
    pthread_join (task->thread, NULL);
  task->is_running = false;
}
