/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Adds to a program one function, whose time is in proportion to the variable
   EXTRA_WORK.  The time is its own, or libc's if EXTRA_PLACE is "libc".  */

#include <stdlib.h>
#include <string.h>

static volatile double sink = 2;

__attribute__ ((constructor)) void
extra_work (void)
{
  const char *amount = getenv ("EXTRA_WORK"), *place = getenv ("EXTRA_PLACE");
  long steps = amount ? atol (amount) : 0;
  double value = sink;
  if (place && strcmp (place, "libc") == 0)
    for (long i = steps * 100; i > 0; i--)
      value += strtod ("31415926.535897932384626", NULL);
  else
    for (long i = steps * 2000; i > 0; i--)
      value = 3 / value;
  sink = value;
}
