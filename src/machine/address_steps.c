#include "machine/address_steps.h"

#include "machine/encoding.h"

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
