/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Functions that shared libraries call.  It runs for no time: the tests add
   the samples.  */

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#define CALLED __attribute__ ((noipa))

static volatile double sink;

/* These stand for a static library that was built without -pg.  */
#define LIBRARY __attribute__ ((noipa, no_instrument_function))

LIBRARY void
checksum (void)
{
  sink++;
}

LIBRARY void
kernel (void)
{
  sink--;
}

CALLED void
read_config (int count)
{
  if (count > 5)
    checksum ();
  sink++;
}

static void *
worker (void *data)
{
  checksum ();
  return data;
}

CALLED void
start_worker (void)
{
  pthread_t thread;
  pthread_create (&thread, NULL, worker, NULL);
  pthread_join (thread, NULL);
}

CALLED void
setup (void)
{
  kernel ();
  sink++;
}

CALLED void
solve (void)
{
#pragma omp parallel num_threads(1)
  {
    kernel ();
    sink++;
  }
  sink++;
}

CALLED int
compare (const void *a, const void *b)
{
  return *(const int *)a - *(const int *)b;
}

CALLED int
only_sorted_by (const void *a, const void *b)
{
  return *(const int *)b - *(const int *)a;
}

static int records[] = { 3, 1, 2 };

CALLED void
sort_records (void)
{
  qsort (records, 3, sizeof *records, compare);
  qsort (records, 3, sizeof *records, only_sorted_by);
  sink++;
}

CALLED void
check_ends (void)
{
  sink = compare (&records[0], &records[2]);
}

CALLED void *
share (void *data)
{
  sink *= 3;
  return data;
}

CALLED void *
behind_jump (void *data)
{
  sink *= 5;
  return data;
}

static void *
jumps (void *data)
{
  return behind_jump (data);
}

CALLED void
run_parallel (void)
{
  pthread_t threads[2];
  pthread_create (&threads[0], NULL, share, NULL);
  pthread_create (&threads[1], NULL, jumps, NULL);
  for (int i = 0; i < 2; i++)
    pthread_join (threads[i], NULL);
}

CALLED void
do_remainder (void)
{
  share (NULL);
  behind_jump (NULL);
  sink++;
}

/* Only the samples can show that a library calls this too.  */
CALLED void
handler (void)
{
  sink *= 7;
}

static void (*volatile stored) (void);

CALLED void
install (void)
{
  stored = handler;
}

CALLED void
call_stored (void)
{
  stored ();
  sink++;
}

CALLED void
react (void)
{
  sink = exp (sink) + pow (sink, 0.73) + exp (sink);
}

int
main (int count, char **words)
{
  read_config (count);
  start_worker ();
  setup ();
  solve ();
  sort_records ();
  check_ends ();
  run_parallel ();
  do_remainder ();
  install ();
  call_stored ();
  react ();
  return !words;
}
