#include "input/watcom_clock.h"

#include "base/sort.h"

struct clock
{
  struct trace_sample *samples;
  uint64_t tick, round;
  uint64_t *next_round; /* The earliest for each thread.  */

  /* The runs that have started, in turn: a ring with room for all.  */
  struct sample_run *waiting;
  size_t room, head, count;
};

static void
take_sample (struct clock *clock, struct sample_run run)
{
  struct trace_sample *sample = &clock->samples[run.first++];
  clock->round = max_u64 (clock->round, clock->next_round[sample->thread]);
  clock->next_round[sample->thread] = clock->round + 1;
  sample->round = clock->round;
  clock->tick++;
  if (--run.count)
    clock->waiting[(clock->head + clock->count++) % clock->room] = run;
}

/* Go round the runs that have started until TICK comes or they end.  */
static void
run_until (struct clock *clock, uint64_t tick)
{
  while (clock->count && clock->tick < tick)
    {
      struct sample_run run = clock->waiting[clock->head];
      clock->head = (clock->head + 1) % clock->room;
      clock->count--;
      take_sample (clock, run);
    }
}

/* Ticks with no sample are periods in which the sampler could not record.  */
static void
skip_until (struct clock *clock, uint64_t tick)
{
  if (clock->tick >= tick)
    return;
  clock->round += tick - clock->tick + (clock->tick > 0);
  clock->tick = tick;
}

void
watcom_set_rounds (struct trace *trace, sample_run_list *runs)
{
  AUTO_FREE uint64_t *next_round = XCNEWVEC (uint64_t, trace->threads.count);
  AUTO_FREE struct sample_run *waiting
      = XNEWVEC (struct sample_run, runs->count);
  struct clock clock = { .samples = trace->samples.items,
                         .next_round = next_round,
                         .waiting = waiting,
                         .room = runs->count };
  VECTOR_SORT (runs, tick);
  VECTOR_FOR_EACH (run, runs)
    {
      run_until (&clock, run->tick);
      skip_until (&clock, run->tick);
      take_sample (&clock, *run);
    }
  run_until (&clock, UINT64_MAX);
  VECTOR_SORT (&trace->samples, round);
}
