/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <pthread.h>
#include <stdio.h>
static unsigned long
mix (unsigned long x)
{
  for (int i = 0; i < 2000; i++)
    x = x * 6364136223846793005UL + (x >> 29);
  return x;
}
static unsigned long
collatz (unsigned long n)
{
  unsigned long k = 0;
  for (; n > 1; k++)
    n = n & 1 ? 3 * n + 1 : n / 2;
  return k;
}
static void *
hasher (void *p)
{
  for (int i = 0; i < 500000; i++)
    *(unsigned long *)p += mix (i);
  return 0;
}
/* Calls nothing: it has samples but is in no arc.  */
static void *
spinner (void *p)
{
  unsigned long x = 1;
  for (int i = 0; i < 600000000; i++)
    x = x * 3 + (x >> 7);
  *(unsigned long *)p = x;
  return 0;
}
static void *
walker (void *p)
{
  for (int i = 1; i < 3000000; i++)
    *(unsigned long *)p += collatz (i);
  return 0;
}
int
main (void)
{
  void *(*f[]) (void *) = { hasher, hasher, walker, spinner };
  pthread_t t[4];
  unsigned long r[4] = { 0 };
  for (int i = 0; i < 4; i++)
    pthread_create (t + i, 0, f[i], r + i);
  for (int i = 0; i < 4; i++)
    pthread_join (t[i], 0);
  printf ("%lu\n", r[0] + r[1] + r[2] + r[3]);
  return 0;
}
