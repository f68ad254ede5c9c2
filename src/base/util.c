#include "base/util.h"

#include <stdarg.h>
#include <sys/mman.h>

void *
with_huge_pages (void *block, size_t size)
{
  size_t lead = (uintptr_t)block % (size_t)getpagesize ();
  if (block && size >= 2 * HUGE_PAGE_SIZE)
    madvise ((char *)block - lead, lead + size, MADV_HUGEPAGE);
  return block;
}

/* These two take the place of libiberty's functions of the same names, which
   size their result with a format parser that misreads %zu.  */

char *
xvasprintf (const char *format, va_list args)
{
  char *text;
  if (vasprintf (&text, format, args) < 0)
    xmalloc_failed (strlen (format));
  return text;
}

char *
xasprintf (const char *format, ...)
{
  va_list args;
  va_start (args, format);
  char *text = xvasprintf (format, args);
  va_end (args);
  return text;
}
