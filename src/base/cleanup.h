/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Release at scope exit.  Every object that has a _deinit function is safe
   to release when it is all zeros.  */

#ifndef GP_GMON_BASE_CLEANUP_H
#define GP_GMON_BASE_CLEANUP_H

#include <stdlib.h>
#include <unistd.h>

#define CLEANUP(release) __attribute__ ((cleanup (release)))

/* For a pointer from malloc, and for a file descriptor or -1.  */
#define AUTO_FREE CLEANUP (cleanup_free)
#define AUTO_CLOSE CLEANUP (cleanup_close)

static inline void
cleanup_free (void *pointer)
{
  free (*(void **)pointer);
}

static inline void
cleanup_close (const int *fd)
{
  if (*fd >= 0)
    close (*fd);
}

#endif
