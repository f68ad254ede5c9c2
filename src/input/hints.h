/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What is known about a profile besides its bytes.  */

#ifndef GP_GMON_INPUT_HINTS_H
#define GP_GMON_INPUT_HINTS_H

#include "model/target.h"

/* All of it may be zero.  */
struct input_hints
{
  const char *format; /* From --format.  */
  double rate;        /* From --rate.  It replaces the file's.  */

  /* The program's.  It resolves what the file leaves open, and never makes a
     valid file unreadable.  */
  struct target target;
};

#endif
