/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Usage: timed MILLISECONDS [FORKS].  Takes that much CPU time however busy
   the machine is, after forking children that exit at once.

   With LIBRARY this is only the loop, for a shared library, and with
   USES_LIBRARY all but the loop.  With STRTOD the loop's work is in libc.  */

#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void solve (long milliseconds);

#ifndef USES_LIBRARY
static volatile double sink;

void
solve (long milliseconds)
{
  while (clock () < milliseconds * (CLOCKS_PER_SEC / 1000))
#ifdef STRTOD
    for (int i = 0; i < 2000; i++)
      sink = strtod ("31415926.535897932384626", NULL);
#else
    for (int i = 0; i < 100000; i++)
      sink = sink * 0.999 + 1;
#endif
}
#endif

#ifndef LIBRARY
int
main (int argc, char **argv)
{
  for (int i = argc > 2 ? atoi (argv[2]) : 0; i--; wait (NULL))
    if (fork () == 0)
      exit (0);
  solve (argc > 1 ? atol (argv[1]) : 50);
  return 0;
}
#endif
