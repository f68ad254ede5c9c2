/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Lists a program's instructions as gp-gmon decodes them, for comparison with
   objdump.  With a second operand, each 4 bytes are looked up on their own, as
   for a bin.  */

#include "check.h"
#include "program/machine/code.h"
#include "program/symbols.h"

static void
list (struct code_reader *code, uint64_t start, uint64_t end)
{
  static const char *const kinds[]
      = { [INSTRUCTION_OTHER] = "other",
          [INSTRUCTION_JUMP] = "jump",
          [INSTRUCTION_CALL] = "call",
          [INSTRUCTION_INDIRECT_CALL] = "indirect",
          [INSTRUCTION_INDIRECT_JUMP] = "other" };
  struct instruction each;
  code_select (code, start, end);
  while (code_next (code, &each))
    printf ("%" PRIx64 " %s %" PRIx64 "\n", each.address, kinds[each.kind],
            each.target);
}

int
main (int argc, char **argv)
{
  CLEANUP (image_deinit) struct image image = { 0 };
  struct code_reader code;
  CHECK_OK (symbols_load (argv[1], NULL, &image));
  code_reader_init (&code, &image);
  VECTOR_FOR_EACH (function, &image.functions)
    if (argc == 2)
      list (&code, function->start, function->end);
    else
      for (uint64_t start = function->start; start < function->end; start += 4)
        list (&code, start, min_u64 (start + 4, function->end));
  return 0;
}
