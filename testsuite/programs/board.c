/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Firmware that is linked and never run.  */

volatile int input, output;

#define FUNCTION __attribute__ ((noinline, aligned (4))) void
#define UNUSED(number)                                                        \
  FUNCTION unused##number (void) { output = input * (number) + (output ^ 5); }

FUNCTION
first (void) { output = 1; }

FUNCTION
idle (void)
{
  while (!input)
    continue;
}

FUNCTION
work (void) { output += input * 3; }

UNUSED (1)
UNUSED (2)
UNUSED (3)
UNUSED (4)

__attribute__ ((section (".ram"))) FUNCTION
in_ram (void)
{
  output++;
}

FUNCTION
_start (void)
{
  for (;;)
    {
      work ();
      in_ram ();
      idle ();
    }
}
