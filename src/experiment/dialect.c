#include "experiment/dialect.h"

struct dialect
dialect_for (const struct profile *profile)
{
  struct target target = profile->modules.count
                             ? profile->modules.items[0]->target
                             : (struct target){ 0 };
  struct dialect dialect = { .architecture = target_name (&target),
                             .word_size = target.word_size == 4 ? 4 : 8,
                             .steps_back = target_is_x86 (&target) };

  /* Up to 2.44, an architecture that the viewer does not know is taken for
     SPARC, and its files are read as big-endian.  2.44 knows "riscv64" and
     2.40 does not, so that exact name cannot serve both.  */
  dialect.big_endian
      = !target_is_x86 (&target) && target.machine != EM_AARCH64;
  if (strcmp (dialect.architecture, "riscv64") == 0)
    dialect.architecture = "riscv64 (RISC-V)";
  return dialect;
}
