/* The instructions with which processors other than x86 build an address,
   often in two steps.  Like the branches, they are tried at every aligned
   address.  */

#ifndef GP_GMON_MACHINE_ADDRESS_STEPS_H
#define GP_GMON_MACHINE_ADDRESS_STEPS_H

#include "base/cursor.h"

enum
{
  /* These hold the global pointer.  */
  MIPS_GP = 28,
  POWERPC_TOC = 2,

  /* After the real registers comes one that is always 0.  */
  REGISTER_ZERO = 32,
  REGISTER_COUNT
};

enum step_kind
{
  STEP_NONE,
  STEP_UPPER, /* TO = FROM + OFFSET, which is only part of an address.  */
  STEP_ADD,   /* TO = FROM + OFFSET.  */
  STEP_LOAD   /* TO = the word at FROM + OFFSET.  */
};

struct address_step
{
  enum step_kind kind;
  uint64_t to, from, offset;
};

/* Decode what is at ADDRESS; IN has the target's word size and byte order.  */
typedef struct address_step step_decoder (struct cursor *in, uint64_t address);

step_decoder step_aarch64, step_arm, step_riscv, step_mips, step_micromips,
    step_powerpc, step_s390;

#endif
