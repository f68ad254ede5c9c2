#include "heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/util.h"

enum
{
  RESERVE = 64 << 20,
  LARGEST_BLOCK = 8 << 20
};

void
heap_tune (void)
{
  /* malloc fails if the reserve does not fit, though the block would.  */
  struct rlimit space;
  if (getrlimit (RLIMIT_AS, &space) == 0 && space.rlim_cur < 4 * RESERVE)
    return;

  char *start = sbrk (0);
  mallopt (M_MMAP_THRESHOLD, LARGEST_BLOCK);
  mallopt (M_TRIM_THRESHOLD, 2 * RESERVE);
  mallopt (M_TOP_PAD, RESERVE);

  /* Makes the heap grow now, so that there is something to advise on.  */
  void *volatile block = malloc (1 << 20);
  free (block);
  madvise (start, (size_t)((char *)sbrk (0) - start), MADV_HUGEPAGE);
}
