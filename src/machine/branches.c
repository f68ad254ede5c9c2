/* The calls and direct jumps of processors other than x86 and MIPS.  These
   decoders are tried at every aligned address, so they need no instruction
   lengths.  */

#include "machine/encoding.h"

struct instruction
decode_aarch64 (struct cursor *in, uint64_t address)
{
  uint32_t word = little_u32 (in);
  if (field (word, 26, 5) == 5) /* B, BL */
    return direct (word >> 31 ? INSTRUCTION_CALL : INSTRUCTION_JUMP, address,
                   4, address + 4 * sign_extend (word, 26));
  /* BLR, with or without pointer authentication.  */
  return indirect_call_if ((word & 0xfefff000) == 0xd63f0000, address, 4);
}

/* Two bits of a long branch's offset are stored relative to its sign.  */
static uint64_t
thumb_offset (uint32_t word)
{
  uint64_t sign = field (word, 10, 1);
  return sign_extend (sign << 24 | (field (word, 29, 1) ^ sign ^ 1) << 23
                          | (field (word, 27, 1) ^ sign ^ 1) << 22
                          | field (word, 0, 10) << 12
                          | field (word, 16, 11) << 1,
                      25);
}

static struct instruction
decode_thumb (uint32_t word, uint64_t address)
{
  uint64_t first = word & 0xffff, second = word >> 16;
  uint64_t pc
      = field (second, 12, 1) ? address + 4 : round_down (address + 4, 4);
  if (first >> 11 == 0x1e && second >> 14 == 3) /* BL, BLX */
    return direct (INSTRUCTION_CALL, address, 4, pc + thumb_offset (word));
  if (first >> 11 == 0x1e && (second & 0xd000) == 0x9000) /* B.W */
    return direct (INSTRUCTION_JUMP, address, 4, pc + thumb_offset (word));
  return indirect_call_if ((first & 0xff87) == 0x4780, address,
                           2); /* BLX Rm */
}

/* Symbols are not needed to tell ARM from Thumb: their calls look unlike.  */
struct instruction
decode_arm (struct cursor *in, uint64_t address)
{
  uint32_t word = little_u32 (in);
  struct instruction thumb = decode_thumb (word, address);
  if (thumb.kind != INSTRUCTION_OTHER || address % 4 != 0)
    return thumb;
  uint64_t target = address + 8 + 4 * sign_extend (word, 24);
  if (word >> 25 == 0x7d) /* BLX label */
    return direct (INSTRUCTION_CALL, address, 4,
                   target + 2 * field (word, 24, 1));
  if (field (word, 24, 4) == 0xb) /* BL */
    return direct (INSTRUCTION_CALL, address, 4, target);
  if (word >> 24 == 0xea) /* B */
    return direct (INSTRUCTION_JUMP, address, 4, target);
  return indirect_call_if ((word & 0x0ffffff0) == 0x012fff30, address,
                           4); /* BLX Rm */
}

struct instruction
decode_riscv (struct cursor *in, uint64_t address)
{
  uint32_t word = little_u32 (in), next = cursor_u32 (in);
  bool links = field (word, 7, 5) != 0;
  if (field (word, 0, 7) == 0x6f) /* JAL */
    {
      uint64_t offset = field (word, 31, 1) << 20 | field (word, 12, 8) << 12
                        | field (word, 20, 1) << 11
                        | field (word, 21, 10) << 1;
      return direct (links ? INSTRUCTION_CALL : INSTRUCTION_JUMP, address, 4,
                     address + sign_extend (offset, 21));
    }
  bool is_far_call
      = field (word, 0, 12) == 0x097 && field (next, 0, 20) == 0x080e7;
  bool is_far_jump
      = field (word, 0, 12) == 0x317 && field (next, 0, 20) == 0x30067;
  if (is_far_call || is_far_jump) /* AUIPC, JALR */
    return direct (is_far_call ? INSTRUCTION_CALL : INSTRUCTION_JUMP, address,
                   8,
                   address + sign_extend (word & 0xfffff000, 32)
                       + sign_extend (next >> 20, 12));
  bool is_short_call = in->word_size == 4 && (word & 0xe003) == 0x2001;
  if (is_short_call || (word & 0xe003) == 0xa001) /* C.JAL, C.J */
    {
      uint64_t offset = field (word, 12, 1) << 11 | field (word, 8, 1) << 10
                        | field (word, 9, 2) << 8 | field (word, 6, 1) << 7
                        | field (word, 7, 1) << 6 | field (word, 2, 1) << 5
                        | field (word, 11, 1) << 4 | field (word, 3, 3) << 1;
      return direct (is_short_call ? INSTRUCTION_CALL : INSTRUCTION_JUMP,
                     address, 2, address + sign_extend (offset, 12));
    }
  if ((word & 0xf07f) == 0x9002) /* C.JALR */
    return indirect_call_if (links, address, 2);
  return indirect_call_if (links && (word & 0x707f) == 0x67, address,
                           4); /* JALR */
}

struct instruction
decode_powerpc (struct cursor *in, uint64_t address)
{
  uint32_t word = cursor_u32 (in);
  if ((word & 0xfc000002) == 0x48000000) /* B, BL */
    return direct (word & 1 ? INSTRUCTION_CALL : INSTRUCTION_JUMP, address, 4,
                   address + sign_extend (word & ~3U, 26));
  return indirect_call_if (word == 0x4e800421 || word == 0x4e800021, address,
                           4); /* BCTRL, BLRL */
}

struct instruction
decode_s390 (struct cursor *in, uint64_t address)
{
  uint16_t opcode = cursor_u16 (in);
  uint64_t target = address + 2 * sign_extend (cursor_u32 (in), 32);
  if ((opcode & 0xff0e) == 0xc004) /* BRCL, BRASL */
    return direct (opcode & 1 ? INSTRUCTION_CALL : INSTRUCTION_JUMP, address,
                   6, target);
  return indirect_call_if (opcode >> 4 == 0x0de && (opcode & 15) != 0, address,
                           2); /* BASR */
}
