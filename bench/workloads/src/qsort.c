/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The comparators are called from libc, outside the profiled range.  */
#include <stdio.h>
#include <stdlib.h>
enum
{
  N = 100000
};
static unsigned a[N];
static int
digits (unsigned x)
{
  int s = 0;
  for (; x; x /= 10)
    s += x % 10;
  return s;
}
static int
by_digits (const void *p, const void *q)
{
  return digits (*(unsigned *)p) - digits (*(unsigned *)q);
}
static int
by_hash (const void *p, const void *q)
{
  unsigned x = *(unsigned *)p, y = *(unsigned *)q;
  for (int i = 0; i < 40; i++)
    {
      x = x * 2654435761u ^ x >> 15;
      y = y * 2654435761u ^ y >> 15;
    }
  return (x > y) - (x < y);
}
static void
fill (unsigned s)
{
  for (int i = 0; i < N; i++)
    a[i] = s = s * 1103515245 + 12345;
}
int
main (void)
{
  for (int r = 0; r < 20; r++)
    {
      fill (r);
      qsort (a, N, sizeof *a, by_digits);
      qsort (a, N, sizeof *a, by_hash);
    }
  printf ("%u\n", a[0]);
  return 0;
}
