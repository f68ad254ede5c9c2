/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An interpreter in outline.  Its set-up, its main work and its tear-down all
   enter one cycle through the same function, once each, so the call counts
   cannot tell which of them takes the time.  */

volatile unsigned long sink;

static void execute (int turn);

static void
protected_call (void (*function) (void))
{
  function ();
}

static void
nothing (void)
{
}

static void
loop (void)
{
  for (int turn = 0; turn < 100000; turn++)
    execute (turn);
}

static void
execute (int turn)
{
  sink++;
  if (turn < 0)
    loop ();
  else if (turn % 1000 == 0)
    protected_call (nothing);
}

static void
work (void)
{
  execute (-1);
}

static void
set_up (void)
{
  protected_call (nothing);
}

static void
run (void)
{
  protected_call (work);
}

static void
tear_down (void)
{
  protected_call (nothing);
}

int
main (void)
{
  set_up ();
  run ();
  tear_down ();
  return 0;
}
