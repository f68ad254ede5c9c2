/* The clock of an Open Watcom sample file.

   In each period the sampler goes round the live threads, and it counts a tick
   for each sample, so with several threads the ticks run faster than the
   clock.  The file states only the tick at which each thread's run of samples
   starts.  Going round the runs in the same way gives the periods back.  */

#ifndef GP_GMON_INPUT_WATCOM_CLOCK_H
#define GP_GMON_INPUT_WATCOM_CLOCK_H

#include "model/trace.h"

/* COUNT (not 0) samples of one thread, from index FIRST of the trace's.  */
struct sample_run
{
  uint64_t tick;
  size_t first, count;
};

typedef VECTOR (struct sample_run) sample_run_list;

/* Set the round of each of TRACE's samples, and put them in order.  This
   sorts RUNS.  */
void watcom_set_rounds (struct trace *trace, sample_run_list *runs);

#endif
