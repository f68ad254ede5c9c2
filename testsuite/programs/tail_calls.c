/* SPDX-License-Identifier: GPL-3.0-or-later */
/* At -O2, main reaches "target" by a tail call and "hooked" by a pointer.  */

static volatile unsigned sink;

__attribute__ ((noinline)) void
target (void)
{
  sink++;
}

__attribute__ ((noinline)) void
middle (void)
{
  sink++;
  target ();
}

__attribute__ ((noinline)) void
other (void)
{
  sink--;
}

void
hooked (void)
{
  sink += 2;
}

void (*volatile hook) (void) = hooked;

int
main (void)
{
  other ();
  middle (); /* tail call */
  other ();
  hook (); /* indirect call */
  other ();
  return 0;
}
