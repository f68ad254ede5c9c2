#include "batch/resource_limits.h"

#include <limits.h>
#include <sched.h>
#include <sys/resource.h>

#include "base/util.h"

enum
{
  /* Half of the open files are for threads, and a quarter for programs.  */
  FILES_PER_THREAD = 2 * 8,
  FILES_PER_PROGRAM = 4,

  /* glibc reserves 72 MB for a thread's stack and heap.  */
  ADDRESS_SPACE_PER_THREAD = 192 << 20
};

static unsigned
usable_cores (void)
{
  cpu_set_t cores;
  return sched_getaffinity (0, sizeof cores, &cores) == 0
             ? (unsigned)CPU_COUNT (&cores)
             : 1;
}

struct resource_limits
resource_limits_find (unsigned wanted_threads)
{
  struct rlimit files = { .rlim_cur = RLIM_INFINITY }, space = files;
  getrlimit (RLIMIT_NOFILE, &files);
  getrlimit (RLIMIT_AS, &space);
  uint64_t threads = wanted_threads ? wanted_threads : usable_cores ();
  threads = min_u64 (threads, files.rlim_cur / FILES_PER_THREAD);
  threads = min_u64 (threads, space.rlim_cur / ADDRESS_SPACE_PER_THREAD);
  return (struct resource_limits){ .threads = (unsigned)max_u64 (threads, 1),
                                   .open_programs = (long)min_u64 (
                                       files.rlim_cur / FILES_PER_PROGRAM,
                                       INT_MAX) };
}
