/* Decoding every instruction is too slow for a search of much code.  This
   looks only for the few byte patterns by which x86-64 code names an address.
 */

#include "machine/instruction.h"

enum
{
  CALL = 0xe8,
  JUMP = 0xe9,
  SHORT_JUMP = 0xeb,
  ESCAPE = 0x0f,
  GROUP_5 = 0xff,
  MOVE_CONSTANT = 0xb8, /* Plus a register's number.  */
  MOVE_WIDE_CONSTANT = 0xc7,
  WIDE_PREFIX = 0x48 /* Plus 1 or 4 for the upper registers.  */
};

/* Return the length of the instruction that AT may start, or 0.  There are no
   branches here, as they would be mispredicted every few bytes.  */
static unsigned
pattern_length (const unsigned char *at, unsigned with_constants)
{
  unsigned first = at[0], second = at[1];
  unsigned is_plain = ((first | 1) == JUMP)
                      | (with_constants & ((first & 0xf8) == MOVE_CONSTANT));
  unsigned is_conditional = (first == ESCAPE) & (second >> 4 == 8);
  /* CALL and JMP through a word, and LEA and MOV, all relative to RIP.  */
  unsigned is_indirect
      = (first == GROUP_5) & ((second == 0x15) | (second == 0x25));
  unsigned is_load = ((first & 0xfb) == WIDE_PREFIX)
                     & ((second == 0x8d) | (second == 0x8b))
                     & ((at[2] & 0xc7) == 0x05);
  /* Linkers turn a load from the GOT into this longer move.  */
  unsigned is_wide_move = with_constants & ((first & 0xfe) == WIDE_PREFIX)
                          & (second == MOVE_WIDE_CONSTANT)
                          & (at[2] >> 3 == 0x18);
  return 2U * (first == SHORT_JUMP) + 5 * is_plain
         + 6 * (is_conditional | is_indirect) + 7 * (is_load | is_wide_move);
}

size_t
skim_x86_64 (const unsigned char *bytes, size_t size, uint64_t address,
             bool with_constants, struct instruction *found)
{
  size_t offset = 0;
  unsigned length = 0;
  while (offset < size
         && !(length = pattern_length (bytes + offset, with_constants)))
    offset++;
  if (!length)
    return size;

  unsigned first = bytes[offset], width = length == 2 ? 1 : 4;
  struct cursor in
      = { .data = bytes + offset + length - width, .size = width };
  uint64_t operand = sign_extend (cursor_uint (&in, width), 8 * width);
  uint64_t end = address + offset + length;
  bool is_move = (first & 0xf8) == MOVE_CONSTANT
                 || (length == 7 && bytes[offset + 1] == MOVE_WIDE_CONSTANT);
  bool is_jump = first == JUMP || first == SHORT_JUMP || first == ESCAPE;
  *found = (struct instruction){
    .address = address + offset,
    .end = end,
    .target = is_move ? operand : end + operand,
    .kind = first == CALL ? INSTRUCTION_CALL
            : is_jump     ? INSTRUCTION_JUMP
                          : INSTRUCTION_OTHER,
  };
  return offset;
}
