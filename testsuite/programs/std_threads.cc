/* SPDX-License-Identifier: GPL-3.0-or-later */
// Two kinds of std::thread, whose functions the main thread calls too.

#include <thread>

static volatile int sink;

extern "C"
{
  __attribute__ ((noipa)) void
  by_pointer (int count)
  {
    sink = count;
  }

  __attribute__ ((noipa)) void
  by_lambda (int count)
  {
    sink = -count;
  }

  __attribute__ ((noipa)) void
  start_pointer ()
  {
    std::thread (by_pointer, 1).join ();
  }

  __attribute__ ((noipa)) void
  start_lambda ()
  {
    std::thread ([] { by_lambda (1); }).join ();
  }

  __attribute__ ((noipa)) void
  do_remainder ()
  {
    by_pointer (2);
    by_lambda (2);
    sink = 0;
  }
}

int
main ()
{
  start_pointer ();
  start_lambda ();
  do_remainder ();
}
