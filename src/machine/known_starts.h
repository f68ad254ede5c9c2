/* x86 code must be decoded from a known instruction on.  The image keeps those
   that one profile has found, so that the next need not start at the entry. */

#ifndef GP_GMON_MACHINE_KNOWN_STARTS_H
#define GP_GMON_MACHINE_KNOWN_STARTS_H

#include "machine/code.h"

/* Give the first instruction that starts in [START, END).  */
bool code_first_in (struct code_reader *code, uint64_t start, uint64_t end,
                    struct instruction *instruction);

#endif
