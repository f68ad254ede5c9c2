/* The calls and direct jumps of MIPS and microMIPS, before and from release 6.
   A call returns to the instruction after its delay slot, if it has one.  */

#include "machine/encoding.h"

/* The target replaces the lower bits of the next instruction's address.  */
static uint64_t
in_region (uint64_t address, uint32_t word, uint64_t scale)
{
  return round_down (address + 4, scale << 26) + scale * field (word, 0, 26);
}

struct instruction
decode_mips (struct cursor *in, uint64_t address)
{
  uint32_t word = cursor_u32 (in), opcode = word >> 26;
  if (opcode == 0x02 || opcode == 0x03 || opcode == 0x1d) /* J, JAL, JALX */
    return direct (opcode & 1 ? INSTRUCTION_CALL : INSTRUCTION_JUMP, address,
                   8, in_region (address, word, 4));
  if (word >> 16 == 0x0411 || word >> 16 == 0x1000) /* BAL, B */
    return direct (opcode == 1 ? INSTRUCTION_CALL : INSTRUCTION_JUMP, address,
                   8, address + 4 + 4 * sign_extend (word, 16));
  return indirect_call_if ((word & 0xfc1ff83f) == 0xf809, address,
                           8); /* JALR */
}

struct instruction
decode_mips_r6 (struct cursor *in, uint64_t address)
{
  struct cursor copy = *in;
  uint32_t word = cursor_u32 (&copy), opcode = word >> 26;
  if (opcode == 0x3a || opcode == 0x32) /* BALC, BC */
    return direct (opcode == 0x3a ? INSTRUCTION_CALL : INSTRUCTION_JUMP,
                   address, 4, address + 4 + 4 * sign_extend (word, 26));
  /* JIALC, and DAUI, which has taken the place of JALX.  */
  if (opcode == 0x3e || opcode == 0x1d)
    return indirect_call_if (word >> 21 == 0x7c0, address, 4);
  return decode_mips (in, address);
}

static struct instruction
micromips_branch (uint32_t word, uint64_t address)
{
  uint32_t opcode = word >> 26, upper = word >> 16;
  uint64_t nearby = address + 4 + 2 * sign_extend (word, 16);
  if (opcode == 0x3d || opcode == 0x1d) /* JAL, JALS */
    return direct (INSTRUCTION_CALL, address, opcode == 0x3d ? 8 : 6,
                   in_region (address, word, 2));
  if (opcode == 0x3c) /* JALX */
    return direct (INSTRUCTION_CALL, address, 8, in_region (address, word, 4));
  if (opcode == 0x35) /* J */
    return direct (INSTRUCTION_JUMP, address, 8, in_region (address, word, 2));
  if (upper == 0x4060 || upper == 0x4260) /* BAL, BALS */
    return direct (INSTRUCTION_CALL, address, upper == 0x4060 ? 8 : 6, nearby);
  if ((upper & 0xffc0) == 0x45c0) /* JALR16, JALRS16 */
    return indirect_call_if (true, address, upper & 0x20 ? 4 : 6);
  return indirect_call_if ((word & 0xffe0afff) == 0x03e00f3c, address,
                           word & 0x4000 ? 6 : 8); /* JALRS, JALR */
}

/* Such a program may hold ordinary MIPS code too, as from its C library.  */
struct instruction
decode_micromips (struct cursor *in, uint64_t address)
{
  struct cursor copy = *in;
  struct instruction found = micromips_branch (two_halves (&copy), address);
  return found.kind != INSTRUCTION_OTHER || address % 4 != 0
             ? found
             : decode_mips (in, address);
}

struct instruction
decode_micromips_r6 (struct cursor *in, uint64_t address)
{
  uint32_t word = two_halves (in), opcode = word >> 26;
  if (opcode == 0x2d || opcode == 0x25) /* BALC, BC */
    return direct (opcode == 0x2d ? INSTRUCTION_CALL : INSTRUCTION_JUMP,
                   address, 4, address + 4 + 2 * sign_extend (word, 26));
  if ((word >> 16 & 0xfc1f) == 0x440b) /* JALRC16 */
    return indirect_call_if (true, address, 2);
  return indirect_call_if ((word & 0xffe0efff) == 0x03e00f3c
                               || word >> 21 == 0x400,
                           address, 4); /* JALRC, JIALC */
}
