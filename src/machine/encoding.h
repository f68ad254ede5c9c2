/* What the decoders of fixed-width instructions share.  */

#ifndef GP_GMON_MACHINE_ENCODING_H
#define GP_GMON_MACHINE_ENCODING_H

#include "machine/instruction.h"

static inline uint64_t
field (uint64_t word, unsigned lowest, unsigned width)
{
  return word >> lowest & (((uint64_t)1 << width) - 1);
}

static inline struct instruction
direct (enum instruction_kind kind, uint64_t address, unsigned length,
        uint64_t target)
{
  return (struct instruction){ address, address + length, target, kind };
}

static inline struct instruction
indirect_call_if (bool is_call, uint64_t address, unsigned length)
{
  return direct (is_call ? INSTRUCTION_INDIRECT_CALL : INSTRUCTION_OTHER,
                 address, length, 0);
}

/* ARM and RISC-V code is little-endian even where data is not.  */
static inline uint32_t
little_u32 (struct cursor *in)
{
  in->big_endian = false;
  return cursor_u32 (in);
}

/* microMIPS has the upper half first in either byte order.  */
static inline uint32_t
two_halves (struct cursor *in)
{
  uint32_t upper = cursor_u16 (in);
  return upper << 16 | cursor_u16 (in);
}

#endif
