/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "model/target.h"

#include "base/util.h"

static const struct
{
  uint16_t machine;
  const char *name32, *name64;
} processors[] = {
  { EM_X86_64, "x86_64", "x86_64" },
  { EM_386, "i686", "i686" },
  { EM_AARCH64, "aarch64", "aarch64" },
  { EM_ARM, "arm", "arm" },
  { EM_RISCV, "riscv32", "riscv64" },
  { EM_MIPS, "mips", "mips64" },
  { EM_S390, "s390", "s390x" },
  { EM_PPC, "ppc", "ppc" },
  { EM_PPC64, "ppc64", "ppc64" },
  { EM_SPARC, "sparc", "sparc" },
  { EM_SPARCV9, "sparc64", "sparc64" },
  { EM_XTENSA, "xtensa", "xtensa" },
  { EM_MICROBLAZE, "microblaze", "microblaze" },
  { EM_68K, "m68k", "m68k" },
  { EM_ALPHA, "alpha", "alpha" },
};

const char *
target_name (const struct target *target)
{
  for (size_t i = 0; i < ARRAY_SIZE (processors); i++)
    if (processors[i].machine == target->machine)
      return target->word_size == 8 ? processors[i].name64
                                    : processors[i].name32;
  return "unknown";
}
