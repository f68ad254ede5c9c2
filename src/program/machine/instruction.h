/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Just enough of each instruction set to find calls, and on x86 to find where
   instructions start.  libopcodes would need a build for every target, and
   formats text for each instruction that it steps over.  */

#ifndef GP_GMON_PROGRAM_MACHINE_INSTRUCTION_H
#define GP_GMON_PROGRAM_MACHINE_INSTRUCTION_H

#include "base/cursor.h"

/* A decoder may look at this many bytes, whatever the instruction's length. */
enum
{
  DECODER_LOOKAHEAD = 32
};

enum instruction_kind
{
  INSTRUCTION_OTHER,
  INSTRUCTION_JUMP, /* Direct, with or without a condition.  */
  INSTRUCTION_CALL,
  INSTRUCTION_INDIRECT_CALL,
  INSTRUCTION_INDIRECT_JUMP /* Found only on x86 and AArch64.  */
};

struct instruction
{
  uint64_t address;
  uint64_t end;    /* For a call, its return address.  */
  uint64_t target; /* Where a direct call or jump goes; for anything else an
                      address that it names, or 0.  */
  enum instruction_kind kind;
  bool is_constant; /* TARGET is an x86 operand that is not PC-relative.  */
};

/* Decode what is at ADDRESS; IN has the target's word size and byte order.  */
typedef struct instruction decoder (struct cursor *in, uint64_t address);

decoder decode_x86, decode_aarch64, decode_arm, decode_riscv, decode_mips,
    decode_mips_r6, decode_micromips, decode_micromips_r6, decode_powerpc,
    decode_s390;

/* Processors other than x86 build an address in registers, often in two
   steps.  */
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

typedef struct address_step step_decoder (struct cursor *in, uint64_t address);

step_decoder step_aarch64, step_arm, step_riscv, step_mips, step_micromips,
    step_powerpc, step_s390;

static inline bool
instruction_is_call (const struct instruction *instruction)
{
  return instruction->kind == INSTRUCTION_CALL
         || instruction->kind == INSTRUCTION_INDIRECT_CALL;
}

/* Widen the low BITS of VALUE as a signed number.  */
static inline uint64_t
sign_extend (uint64_t value, unsigned bits)
{
  uint64_t sign = (uint64_t)1 << (bits - 1);
  return ((value & (2 * sign - 1)) ^ sign) - sign;
}

#endif
