/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/util.h"

#include <stdarg.h>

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
