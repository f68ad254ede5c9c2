/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A preloaded library that cuts the file $SHRINK short once libdw starts on
   it.  */

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

void *
dwarf_begin_elf (void *elf, int command, void *group)
{
  void *(*begin) (void *, int, void *);
  *(void **)&begin = dlsym (RTLD_NEXT, "dwarf_begin_elf");
  const char *path = getenv ("SHRINK");
  if (!path || truncate (path, 0) != 0)
    abort ();
  return begin (elf, command, group);
}
