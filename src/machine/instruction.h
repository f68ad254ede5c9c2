/* Just enough of each instruction set to find calls, and on x86 to find where
   instructions start.  libopcodes would need a build for every target, and
   formats text for each instruction that it steps over.  */

#ifndef GP_GMON_MACHINE_INSTRUCTION_H
#define GP_GMON_MACHINE_INSTRUCTION_H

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
  INSTRUCTION_INDIRECT_CALL
};

struct instruction
{
  uint64_t address;
  uint64_t end;    /* For a call, its return address.  */
  uint64_t target; /* Where a direct call or jump goes; for anything else an
                      address that it names, or 0.  */
  enum instruction_kind kind;
};

/* Decode what is at ADDRESS; IN has the target's word size and byte order.  */
typedef struct instruction decoder (struct cursor *in, uint64_t address);

decoder decode_x86, decode_aarch64, decode_arm, decode_riscv, decode_mips,
    decode_mips_r6, decode_micromips, decode_micromips_r6, decode_powerpc,
    decode_s390;

/* Find the first of SIZE BYTES at ADDRESS that may start a branch, a load of a
   RIP-relative address or, WITH_CONSTANTS, a move of a constant.  Return its
   offset, or else SIZE.  Only a target that makes sense shows that it is real.
 */
size_t skim_x86_64 (const unsigned char *bytes, size_t size, uint64_t address,
                    bool with_constants, struct instruction *found);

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
