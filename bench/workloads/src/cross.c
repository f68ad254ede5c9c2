/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Portable: a shared leaf, recursion, a cycle and an indirect call.  */
#include <stdio.h>
#include <stdlib.h>
static volatile unsigned sink;
void
leaf (int n)
{
  unsigned x = sink;
  while (n--)
    x = x * 1664525 + (x >> 9) + 1;
  sink = x;
}
static void
light (void)
{
  leaf (20000);
}
void
heavy (void)
{
  for (int i = 0; i < 3; i++)
    leaf (20000);
  for (int i = 0; i < 30000; i++)
    sink += i;
}
int odd (int n);
int
even (int n)
{
  for (int i = 0; i < 1500; i++)
    sink ^= i;
  return n ? odd (n - 1) + 1 : 0;
}
int
odd (int n)
{
  for (int i = 0; i < 3000; i++)
    sink ^= i;
  return n ? even (n - 1) + 1 : 0;
}
int
fib (int n)
{
  return n < 2 ? n : fib (n - 1) + fib (n - 2);
}
void (*volatile hook) (void) = light;
int
main (int argc, char **argv)
{
  for (int r = argc > 1 ? atoi (argv[1]) : 1; r--;)
    {
      hook ();
      heavy ();
      sink += even (20);
      sink += fib (8);
    }
  printf ("%u\n", sink);
  return 0;
}
