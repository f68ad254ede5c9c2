/* The calls and direct jumps of processors other than x86.  These decoders
   are tried at every aligned address, so they need no instruction lengths.  */

#include "machine/instruction.h"

static uint64_t
field (uint64_t word, unsigned lowest, unsigned width)
{
  return word >> lowest & (((uint64_t)1 << width) - 1);
}

static struct instruction
direct (enum instruction_kind kind, uint64_t address, unsigned length,
        uint64_t target)
{
  return (struct instruction){ address, address + length, target, kind };
}

static struct instruction
indirect_call_if (bool is_call, uint64_t address, unsigned length)
{
  return direct (is_call ? INSTRUCTION_INDIRECT_CALL : INSTRUCTION_OTHER,
                 address, length, 0);
}

/* Code is little-endian on these processors even where data is not.  */
static uint32_t
little_u32 (struct cursor *in)
{
  in->big_endian = false;
  return cursor_u32 (in);
}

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

static struct instruction
decode_thumb (uint32_t word, uint64_t address)
{
  uint64_t first = word & 0xffff, second = word >> 16;
  if (first >> 11 != 0x1e || second >> 14 != 3)
    return indirect_call_if ((first & 0xff87) == 0x4780, address,
                             2); /* BLX Rm */

  /* BL, BLX: two bits of the offset are stored relative to its sign.  */
  uint64_t sign = field (first, 10, 1);
  uint64_t offset = sign << 24 | (field (second, 13, 1) ^ sign ^ 1) << 23
                    | (field (second, 11, 1) ^ sign ^ 1) << 22
                    | field (first, 0, 10) << 12 | field (second, 0, 11) << 1;
  uint64_t pc
      = field (second, 12, 1) ? address + 4 : round_down (address + 4, 4);
  return direct (INSTRUCTION_CALL, address, 4, pc + sign_extend (offset, 25));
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
  if (field (word, 0, 12) == 0x097
      && field (next, 0, 20) == 0x080e7) /* AUIPC, JALR */
    return direct (INSTRUCTION_CALL, address, 8,
                   address + sign_extend (word & 0xfffff000, 32)
                       + sign_extend (next >> 20, 12));
  if (in->word_size == 4 && (word & 0xe003) == 0x2001) /* C.JAL */
    {
      uint64_t offset = field (word, 12, 1) << 11 | field (word, 8, 1) << 10
                        | field (word, 9, 2) << 8 | field (word, 6, 1) << 7
                        | field (word, 7, 1) << 6 | field (word, 2, 1) << 5
                        | field (word, 11, 1) << 4 | field (word, 3, 3) << 1;
      return direct (INSTRUCTION_CALL, address, 2,
                     address + sign_extend (offset, 12));
    }
  if ((word & 0xf07f) == 0x9002) /* C.JALR */
    return indirect_call_if (links, address, 2);
  return indirect_call_if (links && (word & 0x707f) == 0x67, address,
                           4); /* JALR */
}

/* A call returns to the instruction after its delay slot.  */
struct instruction
decode_mips (struct cursor *in, uint64_t address)
{
  uint32_t word = cursor_u32 (in);
  if (word >> 27 == 1) /* J, JAL */
    return direct (
        field (word, 26, 1) ? INSTRUCTION_CALL : INSTRUCTION_JUMP, address, 8,
        round_down (address + 4, 1 << 28) + 4 * field (word, 0, 26));
  if (word >> 16 == 0x0411) /* BAL */
    return direct (INSTRUCTION_CALL, address, 8,
                   address + 4 + 4 * sign_extend (word, 16));
  return indirect_call_if ((word & 0xfc1ff83f) == 0xf809, address,
                           8); /* JALR */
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
