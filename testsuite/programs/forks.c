/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Works, and then forks two children that work too.  With RESTART_TIMER, the
   children are sampled, as PostgreSQL's are.  */

#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile double sink = 2;

#define FOUR_TIMES(step) step, step, step, step

/* Take this many hundredths of a second, however fast the machine is.  The
   loop is long, so that its samples are scattered over many bins.  */
#define WORKER(name, hundredths)                                              \
  void name (void)                                                            \
  {                                                                           \
    register double x = sink, y = sink + 1;                                   \
    clock_t end = clock () + (hundredths) * (CLOCKS_PER_SEC / 100);           \
    while (clock () < end)                                                    \
      for (unsigned i = 0; i < 10000; i++)                                    \
        FOUR_TIMES (FOUR_TIMES (FOUR_TIMES (x = y / x)));                     \
    sink = x;                                                                 \
  }

WORKER (before, 45)
WORKER (in_child, 5)
WORKER (in_parent, 5)

int
main (void)
{
  struct itimerval timer;
  getitimer (ITIMER_PROF, &timer);
  before ();
  for (int i = 0; i < 2; i++)
    if (fork () == 0)
      {
#ifdef RESTART_TIMER
        setitimer (ITIMER_PROF, &timer, NULL);
#endif
        in_child ();
        exit (0);
      }
  in_parent ();
  while (wait (NULL) > 0)
    continue;
  return 0;
}
