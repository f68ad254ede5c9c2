/* Works, and then forks in the way that its first argument names.  */

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned sink;

/* Take this many hundredths of a second, however fast the machine is.  */
#define WORKER(name, hundredths)                                              \
  void name (void)                                                            \
  {                                                                           \
    clock_t end = clock () + (hundredths) * (CLOCKS_PER_SEC / 100);           \
    while (clock () < end)                                                    \
      for (unsigned i = 0; i < 1000000; i++)                                  \
        sink = (sink * 3 + i) / (i | 1) + sink % 7 + (sink ^ i) % 13;         \
  }

WORKER (before, 40)
WORKER (between, 3)
WORKER (in_child, 1)
WORKER (in_parent, 5)
WORKER (in_both, 25)

void
count (void)
{
  sink++;
}

void
count_again (void)
{
  sink++;
}

void
prepare (void)
{
  for (int i = 0; i < 1000; i++)
    count ();
  before ();
}

void
spawn (const char *way)
{
  for (int i = 0; i < 4; i++)
    {
      if (strcmp (way, "staggered") == 0)
        between ();
      if (fork () == 0)
        {
          if (strcmp (way, "nested") == 0 && fork () != 0)
            wait (NULL);
          if (strcmp (way, "exec") == 0)
            _exit (0);
          in_child ();
          exit (0);
        }
    }
}

int
main (int argc, char **argv)
{
  const char *way = argc > 1 ? argv[1] : "workers";
  prepare ();
  if (strcmp (way, "alike") == 0)
    {
      fork ();
      in_both ();
      count_again ();
    }
  else
    {
      spawn (way);
      in_parent ();
    }
  while (wait (NULL) > 0)
    continue;
  return 0;
}
