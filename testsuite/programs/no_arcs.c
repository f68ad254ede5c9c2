/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Each way in which code can lead to a function.  It needs no library, so that
   it can be linked for any processor, and it is never run.  */

#define KEEP __attribute__ ((noinline, visibility ("hidden")))

volatile int sink;

#define LEAF(name, number)                                                    \
  KEEP void name (void)                                                       \
  {                                                                           \
    for (int i = 0; i < 1000; i++)                                            \
      sink += (number);                                                       \
  }

LEAF (called, 1)
LEAF (jumped_to, 2)
LEAF (callback, 3)
LEAF (below_table, 4)
LEAF (chosen_variant, 5)
LEAF (other_variant, 6)

KEEP void
calls (void)
{
  called ();
  sink++;
}

KEEP void
never_runs (void)
{
  called ();
  sink--;
}

KEEP void
jumps (void)
{
  sink++;
  jumped_to ();
}

KEEP void
apply (void (*function) (void))
{
  function ();
  sink++;
}

KEEP void
hands_over (void)
{
  apply (callback);
  sink++;
}

KEEP void
in_table (void)
{
  below_table ();
  sink++;
}

void (*volatile table[]) (void) = { 0, in_table };

#ifdef WITH_IFUNC
KEEP void (*resolve (void)) (void)
{
  return sink ? chosen_variant : other_variant;
}

void indirect (void) __attribute__ ((ifunc ("resolve")));
#else
#define indirect chosen_variant
#endif

int
main (void)
{
  calls ();
  jumps ();
  hands_over ();
  indirect ();
  table[sink]();
  return 0;
}
