/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Nearly all the time is in the mathematics library, and in qsort and its
   callback.  */

#include <math.h>
#include <stdlib.h>

/* The tests need only the arcs, and so choose less work.  */
#ifndef COUNT
#define COUNT 1500000
#endif

static volatile double sink;

static int
by_value (const void *a, const void *b)
{
  return *(const int *)a - *(const int *)b;
}

__attribute__ ((noinline)) void
energy (void)
{
  for (int i = 1; i < 20 * COUNT; i++)
    sink += pow (i, 1.1);
}

__attribute__ ((noinline)) void
angles (void)
{
  for (int i = 1; i < 20 * COUNT / 3; i++)
    sink += sin (i);
}

__attribute__ ((noinline)) void
order (void)
{
  static int values[COUNT];
  for (int i = 0; i < COUNT; i++)
    values[i] = rand ();
  qsort (values, COUNT, sizeof *values, by_value);
  sink += values[0];
}

int
main (void)
{
  energy ();
  angles ();
  order ();
  return 0;
}
