/* What the linker left outside a program's code, and that is needed to follow
   its calls.  All of it is empty for a file that is not ELF.  */

#ifndef GP_GMON_MODEL_LINKAGE_H
#define GP_GMON_MODEL_LINKAGE_H

#include "base/vector.h"

/* A word of the global offset table, or of a function descriptor.  */
struct linked_word
{
  uint64_t address, value;
  bool is_ifunc; /* VALUE is a resolver, whose result the word will hold.  */
};

struct linkage
{
  VECTOR (struct linked_word) words; /* Sorted.  */
  bool has_ifuncs;
  uint64_t global_pointer;  /* What code adds its offsets to, or 0.  */
  uint32_t processor_flags; /* The ELF header's e_flags.  */
};

#endif
