/* SPDX-License-Identifier: GPL-3.0-or-later */
/* How much goes into the stacks besides the recorded calls.  */

#ifndef GP_GMON_CALLSTACK_STACK_MODE_H
#define GP_GMON_CALLSTACK_STACK_MODE_H

enum stack_mode
{
  STACKS_INFERRED, /* Use the program's code and the model of main loops.  */
  STACKS_RECORDED  /* Use only the recorded arcs, and share by count.  */
};

#endif
