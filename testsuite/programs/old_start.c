/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Link this in place of -pg to profile from the entry point on, as glibc did
   before 2.35.  */

#include <stdlib.h>
#include <sys/gmon.h>

extern char entry[] __asm__("_start"), etext[];

__attribute__ ((constructor)) static void
start_profiling (void)
{
  monstartup ((unsigned long)entry, (unsigned long)etext);
  atexit (_mcleanup);
}
