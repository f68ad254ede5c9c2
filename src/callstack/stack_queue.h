/* Recordings on their way into a profile; doc/stacks.md gives the model of
   their stacks.  Those are made on several threads, and join the profile in
   the order of the recordings, so the result is always the same.  */

#ifndef GP_GMON_CALLSTACK_STACK_QUEUE_H
#define GP_GMON_CALLSTACK_STACK_QUEUE_H

#include <pthread.h>

#include "callstack/stack_list.h"
#include "callstack/stack_mode.h"
#include "model/recording.h"

enum
{
  STACK_QUEUE_SIZE = 16
};

struct stack_job
{
  struct recording recording;
  const struct image *image;
  char *name;
  uint32_t thread;
  struct stack_list list;
  struct error *error;
  bool is_done;
};

/* Set MODE and zero the rest.  It must stay where it is once it has a job.  */
struct stack_queue
{
  enum stack_mode mode;
  unsigned threads;       /* How many may work, with the caller's own.  */
  uint64_t inferred_time; /* The sum over the lists that have joined.  */

  struct stack_job jobs[STACK_QUEUE_SIZE]; /* A ring.  */
  size_t added, started, joined;           /* Numbers of jobs so far.  */
  VECTOR (pthread_t) workers;
  pthread_mutex_t lock; /* For ADDED, STARTED, IS_CLOSING and IS_DONE.  */
  pthread_cond_t changed;
  bool is_closing;
};

void stack_queue_deinit (struct stack_queue *queue);

/* Take over RECORDING, which is normalised and at the link-time addresses of
   PROFILE's module 0, and leave it zeroed.  It will become the samples of
   THREAD.  An error may be about an earlier recording, and gives its NAME.  */
struct error *stack_queue_add (struct stack_queue *queue, const char *name,
                               struct recording *recording, uint32_t thread,
                               struct profile *profile);

/* Wait until all the recordings are in PROFILE.  */
struct error *stack_queue_flush (struct stack_queue *queue,
                                 struct profile *profile);

#endif
