/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Calls on processors other than x86.  The bytes are those that each target's
   assembler gives for the instruction in the comment.  */

#include "check.h"
#include "program/machine/instruction.h"

enum
{
  AT = 0x10000
};

static const struct
{
  decoder *decode;
  unsigned word_size;
  bool big_endian;
  unsigned char bytes[DECODER_LOOKAHEAD];
  enum instruction_kind kind;
  unsigned length;
  int distance;
} cases[] = {
  /* bl .-0x1234 */
  { decode_aarch64, 8, false, "\x73\xfb\xff\x97", INSTRUCTION_CALL, 4,
    -0x1234 },
  /* b .+0x40 */
  { decode_aarch64, 8, false, "\x10\x00\x00\x14", INSTRUCTION_JUMP, 4, 0x40 },
  /* blr x3 */
  { decode_aarch64, 8, false, "\x60\x00\x3f\xd6", INSTRUCTION_INDIRECT_CALL, 4,
    0 },
  /* ret */
  { decode_aarch64, 8, false, "\xc0\x03\x5f\xd6", INSTRUCTION_OTHER, 4, 0 },
  /* bl .-0x1234 */
  { decode_arm, 4, false, "\x71\xfb\xff\xeb", INSTRUCTION_CALL, 4, -0x1234 },
  /* blx r3 */
  { decode_arm, 4, false, "\x33\xff\x2f\xe1", INSTRUCTION_INDIRECT_CALL, 4,
    0 },
  /* bx lr */
  { decode_arm, 4, false, "\x1e\xff\x2f\xe1", INSTRUCTION_OTHER, 4, 0 },
  /* Thumb bl .-0x1236 */
  { decode_arm, 4, false, "\xfe\xf7\xe3\xfe", INSTRUCTION_CALL, 4, -0x1236 },
  /* Thumb bl .+0x876542 */
  { decode_arm, 4, false, "\x76\xf0\x9f\xda", INSTRUCTION_CALL, 4, 0x876542 },
  /* Thumb blx r3 */
  { decode_arm, 4, false, "\x98\x47", INSTRUCTION_INDIRECT_CALL, 2, 0 },
  /* jal .-0x1aaa */
  { decode_riscv, 8, false, "\xef\xe0\x6f\xd5", INSTRUCTION_CALL, 4, -0x1aaa },
  /* call .+0x876542 */
  { decode_riscv, 8, false, "\x97\x60\x87\x00\xe7\x80\x20\x54",
    INSTRUCTION_CALL, 8, 0x876542 },
  /* jalr a5 */
  { decode_riscv, 8, false, "\x82\x97", INSTRUCTION_INDIRECT_CALL, 2, 0 },
  /* ret */
  { decode_riscv, 8, false, "\x82\x80", INSTRUCTION_OTHER, 2, 0 },
  /* c.jal .-0x2aa */
  { decode_riscv, 4, false, "\x99\x3b", INSTRUCTION_CALL, 2, -0x2aa },
  /* c.jal .+0x354 */
  { decode_riscv, 4, false, "\x91\x2e", INSTRUCTION_CALL, 2, 0x354 },
  /* bal .-0x1234 */
  { decode_mips, 4, true, "\x04\x11\xfb\x72", INSTRUCTION_CALL, 8, -0x1234 },
  /* jal .+0x5678 */
  { decode_mips, 4, true, "\x0c\x00\x55\x9e", INSTRUCTION_CALL, 8, 0x5678 },
  /* jalr $25 */
  { decode_mips, 4, true, "\x03\x20\xf8\x09", INSTRUCTION_INDIRECT_CALL, 8,
    0 },
  /* jr $31 */
  { decode_mips, 4, true, "\x03\xe0\x00\x08", INSTRUCTION_OTHER, 8, 0 },
  /* bl .-0x1234 */
  { decode_powerpc, 8, true, "\x4b\xff\xed\xcd", INSTRUCTION_CALL, 4,
    -0x1234 },
  /* bctrl */
  { decode_powerpc, 8, true, "\x4e\x80\x04\x21", INSTRUCTION_INDIRECT_CALL, 4,
    0 },
  /* blr */
  { decode_powerpc, 8, true, "\x4e\x80\x00\x20", INSTRUCTION_OTHER, 4, 0 },
  /* brasl %r14, .-0x1236 */
  { decode_s390, 8, true, "\xc0\xe5\xff\xff\xf6\xe5", INSTRUCTION_CALL, 6,
    -0x1236 },
  /* basr %r14,%r1 */
  { decode_s390, 8, true, "\x0d\xe1", INSTRUCTION_INDIRECT_CALL, 2, 0 },
  /* br %r14 */
  { decode_s390, 8, true, "\x07\xfe", INSTRUCTION_OTHER, 2, 0 },
  /* b .+0x40 */
  { decode_arm, 4, false, "\x0e\x00\x00\xea", INSTRUCTION_JUMP, 4, 0x40 },
  /* b.w .+0x1234, in Thumb */
  { decode_arm, 4, false, "\x01\xf0\x18\xb9", INSTRUCTION_JUMP, 4, 0x1234 },
  /* c.j .+0x40 */
  { decode_riscv, 8, false, "\x81\xa0", INSTRUCTION_JUMP, 2, 0x40 },
  /* balc .+0x44 */
  { decode_mips_r6, 4, true, "\xe8\x00\x00\x10", INSTRUCTION_CALL, 4, 0x44 },
  /* bc .-0x3c */
  { decode_mips_r6, 4, true, "\xcb\xff\xff\xf0", INSTRUCTION_JUMP, 4, -0x3c },
  /* jialc $25,0 */
  { decode_mips_r6, 4, true, "\xf8\x19\x00\x00", INSTRUCTION_INDIRECT_CALL, 4,
    0 },
  /* jic $25,0 */
  { decode_mips_r6, 4, true, "\xd8\x19\x00\x00", INSTRUCTION_OTHER, 4, 0 },
  /* jal 0x15678 */
  { decode_micromips, 4, true, "\xf4\x00\xab\x3c", INSTRUCTION_CALL, 8,
    0x5678 },
  /* jals 0x15678 */
  { decode_micromips, 4, false, "\x00\x74\x3c\xab", INSTRUCTION_CALL, 6,
    0x5678 },
  /* jalx 0x15678 */
  { decode_micromips, 4, true, "\xf0\x00\x55\x9e", INSTRUCTION_CALL, 8,
    0x5678 },
  /* j 0x15678 */
  { decode_micromips, 4, true, "\xd4\x00\xab\x3c", INSTRUCTION_JUMP, 8,
    0x5678 },
  /* bal .+0x44 */
  { decode_micromips, 4, true, "\x40\x60\x00\x20", INSTRUCTION_CALL, 8, 0x44 },
  /* bgezals $0,.+0x44 */
  { decode_micromips, 4, true, "\x42\x60\x00\x20", INSTRUCTION_CALL, 6, 0x44 },
  /* jalr $31,$25 */
  { decode_micromips, 4, true, "\x03\xf9\x0f\x3c", INSTRUCTION_INDIRECT_CALL,
    8, 0 },
  /* jalrs $31,$25 */
  { decode_micromips, 4, true, "\x03\xf9\x4f\x3c", INSTRUCTION_INDIRECT_CALL,
    6, 0 },
  /* jalr16 $25 */
  { decode_micromips, 4, true, "\x45\xd9", INSTRUCTION_INDIRECT_CALL, 6, 0 },
  /* jr $31 */
  { decode_micromips, 4, true, "\x00\x1f\x0f\x3c", INSTRUCTION_OTHER, 4, 0 },
  /* bc .+0x44 */
  { decode_micromips_r6, 4, true, "\x94\x00\x00\x20", INSTRUCTION_JUMP, 4,
    0x44 },
  /* jalrc $31,$25 */
  { decode_micromips_r6, 4, true, "\x03\xf9\x0f\x3c",
    INSTRUCTION_INDIRECT_CALL, 4, 0 },
  /* jalrc16 $25 */
  { decode_micromips_r6, 4, true, "\x47\x2b", INSTRUCTION_INDIRECT_CALL, 2,
    0 },
  /* jialc $25,0 */
  { decode_micromips_r6, 4, true, "\x80\x19\x00\x00",
    INSTRUCTION_INDIRECT_CALL, 4, 0 },
};

static void
calls_are_decoded (void)
{
  for (size_t i = 0; i < ARRAY_SIZE (cases); i++)
    {
      struct cursor in = { .data = cases[i].bytes,
                           .size = DECODER_LOOKAHEAD,
                           .big_endian = cases[i].big_endian,
                           .word_size = cases[i].word_size };
      struct instruction found = cases[i].decode (&in, AT);
      CHECK_EQUAL (found.kind, cases[i].kind);
      if (found.kind != INSTRUCTION_OTHER)
        CHECK_EQUAL (found.end - AT, cases[i].length);
      if (found.kind == INSTRUCTION_CALL || found.kind == INSTRUCTION_JUMP)
        CHECK_EQUAL (found.target, AT + cases[i].distance);
    }
}

int
main (void)
{
  RUN (calls_are_decoded);
  return 0;
}
