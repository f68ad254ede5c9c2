/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Runs a list of tasks on several threads.  */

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

/* Return WANTED, or one for each core if that is 0, but no more than the
   limits on open files and address space allow.  */
unsigned threads_usable (unsigned wanted);

/* Run each task once, on up to THREADS threads, and wait for them.  */
void threads_run (struct thread_work work, unsigned threads);

#endif
