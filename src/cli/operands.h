/* Which operand is the program and which are profiles.  */

#ifndef GP_GMON_CLI_OPERANDS_H
#define GP_GMON_CLI_OPERANDS_H

#include "base/text.h"

#define DEFAULT_PROGRAM "a.out"
#define DEFAULT_PROFILE "gmon.out"

struct operands
{
  const char *program; /* NULL if there is none.  */
  text_list profiles;
};

/* Sort out the COUNT WORDS of "[EXE [PROFILE...]]".  EXE can be left out with
   a symbol listing, and for a profile that names its own modules.  The
   files in LISTS name more profiles.  */
struct error *operands_init (struct operands *operands, char *const *words,
                             size_t count, const text_list *lists,
                             bool has_symbols);
void operands_deinit (struct operands *operands);

#endif
