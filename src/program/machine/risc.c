/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The branches and address loads of every processor but x86.  These decoders
   are tried at every aligned address, so they need no instruction lengths.  */

#include "program/machine/instruction.h"

static uint64_t
field (uint64_t word, unsigned lowest, unsigned width)
{
  return word >> lowest & (((uint64_t)1 << width) - 1);
}

static struct instruction
direct (enum instruction_kind kind, uint64_t address, unsigned length,
        uint64_t target)
{
  return (struct instruction){ address, address + length, target, kind,
                               false };
}

static struct instruction
indirect_call_if (bool is_call, uint64_t address, unsigned length)
{
  return direct (is_call ? INSTRUCTION_INDIRECT_CALL : INSTRUCTION_OTHER,
                 address, length, 0);
}

/* ARM and RISC-V code is little-endian even where data is not.  */
static uint32_t
little_u32 (struct cursor *in)
{
  in->big_endian = false;
  return cursor_u32 (in);
}

/* microMIPS has the upper half first in either byte order.  */
static uint32_t
two_halves (struct cursor *in)
{
  uint32_t upper = cursor_u16 (in);
  return upper << 16 | cursor_u16 (in);
}

struct instruction
decode_aarch64 (struct cursor *in, uint64_t address)
{
  uint32_t word = little_u32 (in);
  if (field (word, 26, 5) == 5) /* B, BL */
    return direct (word >> 31 ? INSTRUCTION_CALL : INSTRUCTION_JUMP, address,
                   4, address + 4 * sign_extend (word, 26));
  /* BR and BLR, with or without pointer authentication.  */
  if ((word & 0xfefff000) == 0xd61f0000)
    return direct (INSTRUCTION_INDIRECT_JUMP, address, 4, 0);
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

/* A MIPS call returns to the instruction after its delay slot, if it has one.
   The target replaces the lower bits of the next instruction's address.  */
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

static const struct address_step NO_STEP = { .kind = STEP_NONE };

static struct address_step
step (enum step_kind kind, uint64_t to, uint64_t from, uint64_t offset)
{
  return (struct address_step){ kind, to, from, offset };
}

/* For processors on which register 0 reads as zero in an address.  */
static uint64_t
base_register (uint64_t number)
{
  return number ? number : REGISTER_ZERO;
}

/* Adding to zero loads a small number, which only by chance is an address.  */
static struct address_step
add_constant (uint64_t to, uint64_t from, uint64_t offset)
{
  return step (from == REGISTER_ZERO ? STEP_UPPER : STEP_ADD, to, from,
               offset);
}

struct address_step
step_aarch64 (struct cursor *in, uint64_t address)
{
  uint32_t word = little_u32 (in);
  uint64_t to = field (word, 0, 5), from = field (word, 5, 5);
  uint64_t offset
      = sign_extend (field (word, 5, 19) << 2 | field (word, 29, 2), 21);
  if ((word & 0x9f000000) == 0x90000000) /* ADRP */
    return step (STEP_UPPER, to, REGISTER_ZERO,
                 round_down (address, 1 << 12) + (offset << 12));
  if ((word & 0x9f000000) == 0x10000000) /* ADR */
    return step (STEP_ADD, to, REGISTER_ZERO, address + offset);
  if (word >> 22 == 0x244) /* ADD */
    return step (STEP_ADD, to, from, field (word, 10, 12));
  if (word >> 22 == 0x3e5) /* LDR */
    return step (STEP_LOAD, to, from, 8 * field (word, 10, 12));
  return NO_STEP;
}

/* MOVW gives the lower half, and then MOVT the upper one.  */
static struct address_step
move_half (bool is_top, uint64_t to, uint64_t half)
{
  return is_top ? step (STEP_ADD, to, to, half << 16)
                : step (STEP_UPPER, to, REGISTER_ZERO, half);
}

static struct address_step
step_thumb (uint32_t word, uint64_t address)
{
  uint64_t first = word & 0xffff, second = word >> 16;
  uint64_t pc = round_down (address + 4, 4);
  uint64_t either = field (first, 7, 1) << 3 | field (first, 0, 3);
  if (first >> 11 == 9) /* LDR literal */
    return step (STEP_LOAD, field (first, 8, 3), REGISTER_ZERO,
                 pc + 4 * field (first, 0, 8));
  if (first == 0xf8df) /* LDR.W literal */
    return step (STEP_LOAD, second >> 12, REGISTER_ZERO,
                 pc + field (second, 0, 12));
  if ((first & 0xff78) == 0x4478) /* ADD Rd, PC */
    return step (STEP_ADD, either, either, address + 4);
  if ((first & 0xfb70) == 0xf240 && !(second >> 15))
    return move_half (field (first, 7, 1), field (second, 8, 4),
                      field (first, 0, 4) << 12 | field (first, 10, 1) << 11
                          | field (second, 12, 3) << 8 | field (second, 0, 8));
  return NO_STEP;
}

struct address_step
step_arm (struct cursor *in, uint64_t address)
{
  enum
  {
    PC = 15
  };
  uint32_t word = little_u32 (in);
  if (address % 4 != 0 || word >> 28 != 0xe)
    return step_thumb (word, address);
  uint64_t to = field (word, 12, 4), base = field (word, 16, 4);
  uint64_t from = base == PC ? REGISTER_ZERO : base;
  uint64_t pc = base == PC ? address + 8 : 0;
  uint64_t rotated
      = field (word, 0, 8) * 0x100000001 >> 2 * field (word, 8, 4);
  if ((word & 0x0fd00000) == 0x05900000) /* LDR */
    return step (STEP_LOAD, to, from, pc + field (word, 0, 12));
  if ((word & 0x0fff0ff0) == 0x008f0000) /* ADD Rd, PC, Rm */
    return step (STEP_ADD, to, field (word, 0, 4), pc);
  if ((word & 0x0ff00000) == 0x02800000) /* ADD, as in a PLT stub */
    return step (STEP_UPPER, to, from, pc + (rotated & UINT32_MAX));
  if ((word & 0x0fb00000) == 0x03000000)
    return move_half (field (word, 22, 1), to,
                      base << 12 | field (word, 0, 12));
  return step_thumb (word, address);
}

struct address_step
step_riscv (struct cursor *in, uint64_t address)
{
  uint32_t word = little_u32 (in);
  uint64_t to = field (word, 7, 5), from = base_register (field (word, 15, 5));
  uint64_t upper = sign_extend (word & 0xfffff000, 32);
  uint64_t lower = sign_extend (word >> 20, 12);
  if ((word & 0x5f) == 0x17) /* LUI, AUIPC */
    return step (STEP_UPPER, to, REGISTER_ZERO,
                 word & 0x20 ? upper : address + upper);
  if ((word & 0xe003) == 0x6001) /* C.LUI */
    return step (STEP_UPPER, to, REGISTER_ZERO,
                 sign_extend (field (word, 12, 1) << 5 | field (word, 2, 5), 6)
                     << 12);
  if ((word & 0x707f) == 0x13) /* ADDI */
    return add_constant (to, from, lower);
  if ((word & 0x607f) == 0x2003) /* LW, LD */
    return step (STEP_LOAD, to, from, lower);
  return NO_STEP;
}

struct address_step
step_mips (struct cursor *in, uint64_t address)
{
  (void)address;
  uint32_t word = cursor_u32 (in), opcode = word >> 26;
  uint64_t to = field (word, 16, 5), offset = sign_extend (word, 16);
  uint64_t from = base_register (field (word, 21, 5));
  /* Adding to $25, which holds the function's address, gives the global
   * pointer.  */
  if ((word & 0xfc1f07ff) == 0x00190021) /* ADDU */
    return step (STEP_UPPER, field (word, 11, 5), MIPS_GP, 0);
  if (opcode == 0x0f) /* LUI */
    return step (STEP_UPPER, to, from, offset << 16);
  if (opcode == 0x09 || opcode == 0x19) /* ADDIU, DADDIU */
    return add_constant (to, from, offset);
  if (opcode == 0x23 || opcode == 0x37) /* LW, LD */
    return step (STEP_LOAD, to, from, offset);
  return NO_STEP;
}

struct address_step
step_micromips (struct cursor *in, uint64_t address)
{
  (void)address;
  uint32_t word = two_halves (in), opcode = word >> 26;
  uint64_t to = field (word, 21, 5), offset = sign_extend (word, 16);
  uint64_t from = base_register (field (word, 16, 5));
  if ((word & 0xffe007ff) == 0x03200150) /* ADDU from $25 */
    return step (STEP_UPPER, field (word, 11, 5), MIPS_GP, 0);
  if (word >> 21 == 0x20d) /* LUI */
    return step (STEP_UPPER, field (word, 16, 5), REGISTER_ZERO, offset << 16);
  if (opcode == 0x04 && from == REGISTER_ZERO) /* LUI in release 6 */
    return step (STEP_UPPER, to, from, offset << 16);
  if (opcode == 0x0c) /* ADDIU */
    return add_constant (to, from, offset);
  if (opcode == 0x3f) /* LW */
    return step (STEP_LOAD, to, from, offset);
  return NO_STEP;
}

struct address_step
step_powerpc (struct cursor *in, uint64_t address)
{
  (void)address;
  uint32_t word = cursor_u32 (in), opcode = word >> 26;
  uint64_t to = field (word, 21, 5), offset = sign_extend (word, 16);
  uint64_t from = base_register (field (word, 16, 5));
  if (opcode == 15) /* ADDIS */
    return step (STEP_UPPER, to, from, offset << 16);
  if (opcode == 14) /* ADDI */
    return add_constant (to, from, offset);
  if (opcode == 32 || (opcode == 58 && !(word & 3))) /* LWZ, LD */
    return step (STEP_LOAD, to, from, offset);
  return NO_STEP;
}

struct address_step
step_s390 (struct cursor *in, uint64_t address)
{
  uint16_t first = cursor_u16 (in), opcode = first & 0xff0f;
  uint64_t target = address + 2 * sign_extend (cursor_u32 (in), 32);
  if (opcode == 0xc000 || opcode == 0xc408) /* LARL, LGRL */
    return step (opcode == 0xc000 ? STEP_ADD : STEP_LOAD, field (first, 4, 4),
                 REGISTER_ZERO, target);
  return NO_STEP;
}
