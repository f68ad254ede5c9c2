/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/threads.h"

#include <sched.h>
#include <sys/resource.h>

#include "base/vector.h"

enum
{
  /* A thread needs up to 8 open files, and threads get half of all.  */
  FILES_PER_THREAD = 2 * 8,

  /* glibc reserves 72 MB for a thread's stack and heap.  */
  ADDRESS_SPACE_PER_THREAD = 192 << 20
};

unsigned
threads_usable (unsigned wanted)
{
  cpu_set_t cores;
  if (!wanted && sched_getaffinity (0, sizeof cores, &cores) == 0)
    wanted = (unsigned)CPU_COUNT (&cores);
  struct rlimit files = { .rlim_cur = RLIM_INFINITY }, space = files;
  getrlimit (RLIMIT_NOFILE, &files);
  getrlimit (RLIMIT_AS, &space);
  uint64_t most = min_u64 (files.rlim_cur / FILES_PER_THREAD,
                           space.rlim_cur / ADDRESS_SPACE_PER_THREAD);
  return (unsigned)max_u64 (min_u64 (wanted, most), 1);
}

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
