/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Recordings on their way into a profile; doc/stacks.md gives the model of
   their stacks.  Several recordings are estimated in parallel, and
   join the profile in order, so the number of threads changes no result.  */

#ifndef GP_GMON_CALLSTACK_STACK_QUEUE_H
#define GP_GMON_CALLSTACK_STACK_QUEUE_H

#include "callstack/stack_mode.h"
#include "model/profile.h"
#include "model/recording.h"

/* Set MODE and THREADS, and zero the rest.  */
struct stack_queue
{
  enum stack_mode mode;
  unsigned threads;       /* How many may work, including the caller's.  */
  uint64_t inferred_time; /* The sum over the lists that have joined.  */
  VECTOR (struct stack_job) jobs;

  /* Of the recordings that have joined.  */
  uint64_t mcount, calls_without_site, unlisted_max;
  uint32_t metrics; /* A bit for each that their ranges are of.  */
};

void stack_queue_deinit (struct stack_queue *queue);

/* Take over RECORDING, which is normalised and at the link-time addresses of
   PROFILE's module 0, and leave it zeroed.  It will become the samples of
   THREAD.  An error may be about an earlier recording, and gives its NAME.  */
struct error *stack_queue_add (struct stack_queue *queue, const char *name,
                               struct recording *recording, uint32_t thread,
                               struct profile *profile);

/* Complete PROFILE.  SUM is the sum of all its recordings, which gives it its
   stacks, and is taken over, unless it keeps its files apart.
   What the recordings could not see is added to WARNINGS.  */
struct error *stack_queue_finish (struct stack_queue *queue, const char *name,
                                  struct recording *sum,
                                  struct profile *profile,
                                  text_list *warnings);

#endif
