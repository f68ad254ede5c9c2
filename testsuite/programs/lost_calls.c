/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Each call in main reaches "last" through another kind of tail call.  */

#define OPAQUE __attribute__ ((noipa))
#define APART __asm__ volatile(".p2align 5")

volatile int sink;

OPAQUE void
last (void)
{
  sink++;
}

OPAQUE void
direct (void)
{
  last ();
}

OPAQUE void
twice (void)
{
  direct ();
}

OPAQUE void
indirect (void (*function) (void))
{
  function ();
}

OPAQUE void
mixed (void)
{
  indirect (last);
}

int
main (void)
{
  APART;
  direct ();
  APART;
  twice ();
  APART;
  indirect (last);
  APART;
  mixed ();
  APART;
  return 0;
}
