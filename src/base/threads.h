/* Work on other threads: a list of tasks that they share, or one task that
   runs in the background.  */

#ifndef GP_GMON_BASE_THREADS_H
#define GP_GMON_BASE_THREADS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct thread_work
{
  void (*run) (void *data, size_t task);
  void *data;
  size_t task_count;
  const atomic_int *cancel; /* No task starts once it is not 0; or NULL.  */
};

/* Run each task once, on up to THREADS threads, and wait for them.  */
void threads_run (struct thread_work work, unsigned threads);

/* How many threads to use for AMOUNT of work, if it takes at least SHARE to be
   worth another.  */
unsigned threads_for (size_t amount, size_t share);

/* Zero it to begin.  */
struct background
{
  pthread_t thread;
  bool is_running;
};

/* Call RUN with DATA on a new thread.  If none can start, RUN is not called,
   so this suits only work that would otherwise be done later.  */
void background_start (struct background *task, void *(*run) (void *data),
                       void *data);

/* Wait for TASK, if it is running.  */
void background_wait (struct background *task);

#endif
