/* What a program's headers say about the profiles that it can have written.
   Reading that costs a small part of loading its symbols.  */

#ifndef GP_GMON_SYMBOLS_SUMMARY_H
#define GP_GMON_SYMBOLS_SUMMARY_H

#include "model/image.h"

enum
{
  SUMMARY_BOUNDS = 3
};

struct program_summary
{
  struct target target;
  bool is_hosted;      /* It runs on an operating system's C library.  */
  bool sets_own_range; /* It calls monstartup itself.  */
  bool has_symbols, has_lines, has_debug_link;
  char *build_id; /* In hexadecimal, or NULL.  */

  /* Where a C library may start and end the profiled range.  Linkers differ in
     where they put etext.  */
  uint64_t starts[SUMMARY_BOUNDS], ends[SUMMARY_BOUNDS];
  VECTOR (struct section) code; /* Empty for a file that is of no use.  */
};

/* Fill the zeroed SUMMARY from the program at PATH.  A file that cannot be
   read is left without code.  */
void summary_read (const char *path, struct program_summary *summary);
void summary_deinit (struct program_summary *summary);

/* Return a hash of the addresses and bytes of the code.  Builds that differ
   only in their debug information have equal hashes.  */
uint64_t summary_hash_code (const char *path,
                            const struct program_summary *summary);

#endif
