/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which code counts its calls.  A function that was compiled with -pg calls
   mcount in its prologue, and an arc's callee is that call's return address.
 */

#ifndef GP_GMON_PROGRAM_MACHINE_MCOUNT_H
#define GP_GMON_PROGRAM_MACHINE_MCOUNT_H

#include "program/machine/references.h"

enum
{
  /* How far into a function its call to mcount can be.  */
  LONGEST_PROLOGUE = 256
};

/* Whether NAME is that of mcount, or of code that works for it.  */
bool name_is_mcount (const char *name);

/* Return the operand of the call that returns to SELF, or 0.  */
uint64_t mcount_operand (struct code_cache *cache, uint64_t self);

/* Return FUNCTION's call to the operand MCOUNT, or NULL.    */
const struct reference *mcount_call (struct code_cache *cache,

                                     const struct function *function,
                                     uint64_t mcount);

/* Whether any of IMAGE was compiled with -pg.  A linker takes in mcount only
   if something calls it, so the names decide.  This searches all of them.  */
bool image_calls_mcount (const struct image *image);

#endif
