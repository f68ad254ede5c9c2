/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The length, and any address operand, of i386 and x86-64 instructions.  */

#include "program/machine/instruction.h"

/* What follows each opcode:
     .  nothing             m  ModRM              p  (it is a prefix)
     b  8-bit immediate     B  ModRM and b        j  8-bit displacement
     w  16-bit immediate    Z  ModRM and z        J  32-bit displacement
     z  16 or 32 bits       g  ModRM, b for TEST  a  an address
     v  16, 32 or 64 bits   G  ModRM, z for TEST  f  a far pointer
     e  w and b (ENTER)  */
static const char one_byte_forms[] = "mmmmbz..mmmmbz.."  /* 00 */
                                     "mmmmbz..mmmmbz.."  /* 10 */
                                     "mmmmbzp.mmmmbzp."  /* 20 */
                                     "mmmmbzp.mmmmbzp."  /* 30 */
                                     "................"  /* 40 */
                                     "................"  /* 50 */
                                     "..mmppppzZbB...."  /* 60 */
                                     "jjjjjjjjjjjjjjjj"  /* 70 */
                                     "BZBBmmmmmmmmmmmm"  /* 80 */
                                     "..........f....."  /* 90 */
                                     "aaaa....bz......"  /* a0 */
                                     "bbbbbbbbvvvvvvvv"  /* b0 */
                                     "BBw.mmBZe.w..b.."  /* c0 */
                                     "mmmmbb..mmmmmmmm"  /* d0 */
                                     "jjjjbbbbJJfj...."  /* e0 */
                                     "p.pp..gG......mm"; /* f0 */

static const char two_byte_forms[] = "mmmm.........m.B"  /* 0f 00 */
                                     "mmmmmmmmmmmmmmmm"  /* 0f 10 */
                                     "mmmm....mmmmmmmm"  /* 0f 20 */
                                     "................"  /* 0f 30 */
                                     "mmmmmmmmmmmmmmmm"  /* 0f 40 */
                                     "mmmmmmmmmmmmmmmm"  /* 0f 50 */
                                     "mmmmmmmmmmmmmmmm"  /* 0f 60 */
                                     "BBBBmmm.mmmmmmmm"  /* 0f 70 */
                                     "JJJJJJJJJJJJJJJJ"  /* 0f 80 */
                                     "mmmmmmmmmmmmmmmm"  /* 0f 90 */
                                     "...mBmmm...mBmmm"  /* 0f a0 */
                                     "mmmmmmmmmmBmmmmm"  /* 0f b0 */
                                     "mmBmBBBm........"  /* 0f c0 */
                                     "mmmmmmmmmmmmmmmm"  /* 0f d0 */
                                     "mmmmmmmmmmmmmmmm"  /* 0f e0 */
                                     "mmmmmmmmmmmmmmmm"; /* 0f f0 */

/* APX gives older instructions further operands in a map of their own.  These
   are the ones there that keep an immediate; the rest have only ModRM.  */
static const char promoted_forms[UINT8_MAX + 1]
    = { [0x24] = 'B', [0x2c] = 'B', [0x69] = 'Z', [0x6b] = 'B',
        [0x80] = 'B', [0x81] = 'Z', [0x83] = 'B', [0xc0] = 'B',
        [0xc1] = 'B', [0xf6] = 'g', [0xf7] = 'G' };

enum
{
  PREFIX_LIMIT = 14,
  OPERAND_SIZE_PREFIX = 0x66,
  ADDRESS_SIZE_PREFIX = 0x67,
  ESCAPE = 0x0f,
  EVEX = 0x62,
  PUSH_CONSTANT = 0x68,
  XOP = 0x8f,
  VEX3 = 0xc4,
  VEX2 = 0xc5,
  MOVE_CONSTANT = 0xc7,
  REX2 = 0xd5,
  CALL_DIRECT = 0xe8,
  GROUP_5 = 0xff,
  GROUP_5_CALL = 2,
  GROUP_5_JUMP = 4
};

/* The opcode maps, numbered as VEX and XOP number them.  */
enum
{
  MAP_ONE_BYTE,
  MAP_0F,
  MAP_0F38,
  MAP_0F3A,
  MAP_PROMOTED,
  MAP_MSR_WORD = 7,
  MAP_XOP_BYTE,
  MAP_XOP_WORD = 10
};

struct parse
{
  const unsigned char *at;
  bool long_mode, wide, short_operand, short_address;
  unsigned map, opcode;
  unsigned extension; /* ModRM's middle field.  */
  bool rip_relative;
  uint64_t displacement;
};

static uint64_t
take_signed (struct parse *parse, unsigned size)
{
  uint64_t value;
  memcpy (&value, parse->at, sizeof value);
  parse->at += size;
  return size ? sign_extend (le64toh (value), 8 * size) : 0;
}

static void
take_prefixes (struct parse *parse)
{
  for (int i = 0; i < PREFIX_LIMIT; i++, parse->at++)
    {
      unsigned byte = *parse->at;
      bool is_rex = parse->long_mode && byte >> 4 == 4;
      if (!is_rex && one_byte_forms[byte] != 'p')
        return;
      parse->wide = is_rex && byte & 8;
      parse->short_operand |= byte == OPERAND_SIZE_PREFIX;
      parse->short_address |= byte == ADDRESS_SIZE_PREFIX;
    }
}

/* The opcode follows SKIPPED bytes that choose its MAP.  */
static void
take_mapped_opcode (struct parse *parse, unsigned map, unsigned skipped)
{
  parse->map = map;
  parse->opcode = parse->at[skipped];
  parse->at += skipped + 1;
}

static void
take_opcode (struct parse *parse)
{
  unsigned first = parse->at[0], second = parse->at[1];

  /* In 32-bit code these prefixes are older opcodes, unless ModRM is one that
     those cannot have.  */
  bool may_be_vector = parse->long_mode || second >= 0xc0;
  if (first == ESCAPE && (second == 0x38 || second == 0x3a))
    take_mapped_opcode (parse, second == 0x38 ? MAP_0F38 : MAP_0F3A, 2);
  else if (first == ESCAPE)
    take_mapped_opcode (parse, MAP_0F, 1);
  else if (first == VEX2 && may_be_vector)
    take_mapped_opcode (parse, MAP_0F, 2);
  else if ((first == VEX3 && may_be_vector)
           || (first == XOP && (second & 31) >= MAP_XOP_BYTE))
    take_mapped_opcode (parse, second & 31, 3);
  else if (first == EVEX && may_be_vector)
    {
      /* Its third byte stands for REX.W and for the operand size prefix.  */
      parse->wide = parse->at[2] & 0x80;
      parse->short_operand
          = (parse->at[2] & 3) == 1 && (second & 7) == MAP_PROMOTED;
      take_mapped_opcode (parse, second & 7, 4);
    }
  else if (first == REX2 && parse->long_mode)
    {
      parse->wide = second & 8;
      take_mapped_opcode (parse, second & 0x80 ? MAP_0F : MAP_ONE_BYTE, 2);
    }
  else
    parse->opcode = *parse->at++;
}

static int
form_of (const struct parse *parse)
{
  switch (parse->map)
    {
    case MAP_ONE_BYTE:
      return one_byte_forms[parse->opcode];
    case MAP_0F:
      return two_byte_forms[parse->opcode];
    case MAP_0F3A:
    case MAP_XOP_BYTE:
      return 'B';
    case MAP_PROMOTED:
      return promoted_forms[parse->opcode] ? promoted_forms[parse->opcode]
                                           : 'm';
    case MAP_MSR_WORD:
    case MAP_XOP_WORD:
      return 'Z';
    default:
      return 'm';
    }
}

static void
take_modrm (struct parse *parse)
{
  unsigned modrm = *parse->at++, mode = modrm >> 6, base = modrm & 7;
  parse->extension = modrm >> 3 & 7;
  if (mode == 3)
    return;
  bool is_16_bit = parse->short_address && !parse->long_mode;
  parse->rip_relative = parse->long_mode && mode == 0 && base == 5;
  if (base == 4 && !is_16_bit)
    base = *parse->at++ & 7;
  bool full = mode == 2 || (mode == 0 && base == (is_16_bit ? 6 : 5));
  unsigned full_size = is_16_bit ? 2 : 4;
  parse->displacement = take_signed (parse, full ? full_size : mode);
}

static unsigned
immediate_size (const struct parse *parse, int form)
{
  unsigned word = parse->short_operand && !parse->wide ? 2 : 4;
  bool is_test = parse->extension < 2;
  switch (form)
    {
    case 'b':
    case 'B':
    case 'j':
      return 1;
    case 'w':
      return 2;
    case 'e':
      return 3;
    case 'z':
    case 'Z':
      return word;
    case 'J':
      return parse->long_mode ? 4 : word;
    case 'v':
      return parse->wide ? 8 : word;
    case 'f':
      return word + 2;
    case 'a':
      return (parse->long_mode ? 8U : 4U) >> parse->short_address;
    case 'g':
      return is_test;
    case 'G':
      return is_test ? word : 0;
    default:
      return 0;
    }
}

struct instruction
decode_x86 (struct cursor *in, uint64_t address)
{
  const unsigned char *first = in->data + in->offset;
  struct parse parse = { .at = first, .long_mode = in->word_size == 8 };
  take_prefixes (&parse);
  take_opcode (&parse);
  int form = form_of (&parse);
  if (form == 'm' || form == 'B' || form == 'Z' || form == 'g' || form == 'G')
    take_modrm (&parse);
  uint64_t immediate = take_signed (&parse, immediate_size (&parse, form));

  struct instruction found = { address, address + (uint64_t)(parse.at - first),
                               0, INSTRUCTION_OTHER, !parse.rip_relative };
  /* These are the moves and pushes that can hold a function's address.  */
  bool names_constant = form == 'v'
                        || (parse.map == MAP_ONE_BYTE
                            && (parse.opcode == PUSH_CONSTANT
                                || parse.opcode == MOVE_CONSTANT));
  found.target = names_constant ? immediate
                                : parse.displacement
                                      + (parse.rip_relative ? found.end : 0);
  if (form == 'j' || form == 'J')
    {
      found.kind
          = parse.opcode == CALL_DIRECT ? INSTRUCTION_CALL : INSTRUCTION_JUMP;
      found.target = found.end + immediate;
      found.is_constant = false;
    }
  else if (parse.map == MAP_ONE_BYTE && parse.opcode == GROUP_5
           && parse.extension == GROUP_5_CALL)
    found.kind = INSTRUCTION_INDIRECT_CALL;
  else if (parse.map == MAP_ONE_BYTE && parse.opcode == GROUP_5
           && parse.extension == GROUP_5_JUMP)
    found.kind = INSTRUCTION_INDIRECT_JUMP;
  return found;
}
