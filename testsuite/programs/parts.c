/* SPDX-License-Identifier: GPL-3.0-or-later */
/* All the time is in pieces that the compiler splits from their functions.  */

static volatile unsigned sink;

__attribute__ ((cold, noinline)) void
complain (void)
{
  sink++;
}

__attribute__ ((noinline)) int
checked (int value)
{
  if (value > 0)
    {
      complain ();
      for (int i = 0; i < 200000000; i++)
        sink += (unsigned)i;
      complain ();
    }
  return value + 1;
}

__attribute__ ((noinline)) void
parallel (void)
{
#pragma omp parallel num_threads(1)
  for (int i = 0; i < 200000000; i++)
    sink += (unsigned)i;
}

static inline __attribute__ ((always_inline)) void
inlined (void)
{
#pragma omp parallel num_threads(1)
  for (int i = 0; i < 200000000; i++)
    sink ^= (unsigned)i;
}

int
main (int argc, char **argv)
{
  (void)argv;
  parallel ();
  inlined ();
  return checked (argc) == 0;
}
