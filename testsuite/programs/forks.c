/* Works, forks, and then does different work in parent and child.  */

#include <sys/wait.h>
#include <unistd.h>

static volatile unsigned sink;

#define WORKER(name)                                                          \
  void name (void)                                                            \
  {                                                                           \
    for (unsigned i = 0; i < 200000000; i++)                                  \
      sink = sink * 3 + i;                                                    \
  }

WORKER (before)
WORKER (in_child)
WORKER (in_parent)

int
main (void)
{
  before ();
  if (fork () == 0)
    in_child ();
  else
    in_parent ();
  wait (NULL);
  return 0;
}
