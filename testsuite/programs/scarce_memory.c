/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A preloaded library after whose $ALLOCATIONS calls the allocator fails.  */

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

void *__libc_malloc (size_t size);
void *__libc_calloc (size_t count, size_t size);
void *__libc_realloc (void *block, size_t size);

static atomic_long used;

static int
has_room (void)
{
  const char *allowed = getenv ("ALLOCATIONS");
  if (!allowed || used++ < atol (allowed))
    return 1;
  errno = ENOMEM;
  return 0;
}

void *
malloc (size_t size)
{
  return has_room () ? __libc_malloc (size) : NULL;
}

void *
calloc (size_t count, size_t size)
{
  return has_room () ? __libc_calloc (count, size) : NULL;
}

void *
realloc (void *block, size_t size)
{
  return has_room () ? __libc_realloc (block, size) : NULL;
}
