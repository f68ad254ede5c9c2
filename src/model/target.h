/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kind of machine that a program was built for.  */

#ifndef GP_GMON_MODEL_TARGET_H
#define GP_GMON_MODEL_TARGET_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

/* Only the systems whose profiles need telling apart.  */
enum target_system
{
  SYSTEM_OTHER,
  SYSTEM_FREEBSD,
  SYSTEM_MINGW,
  SYSTEM_CYGWIN,
  SYSTEM_DOS /* In real mode.  */
};

/* A zeroed target is an unknown one.  */
struct target
{
  uint16_t machine;   /* An EM_ value of <elf.h>, also for PE files.  */
  unsigned word_size; /* 4 or 8.  */
  bool big_endian;
  enum target_system system;

  /* Its compiler gives mcount a function's first argument in place of the
     caller.  Most calls are then lost, and the rest are false.  */
  bool loses_callers;
};

/* The processor's usual name, such as "x86_64" or "mips".  */
const char *target_name (const struct target *target);

static inline bool
target_is_x86 (const struct target *target)
{
  return target->machine == EM_X86_64 || target->machine == EM_386;
}

/* Clear the bit of a code address that selects Thumb or MIPS16.  */
static inline uint64_t
target_code_address (const struct target *target, uint64_t address)
{
  return target->machine == EM_ARM || target->machine == EM_MIPS
             ? address & ~(uint64_t)1
             : address;
}

#endif
