/* Reads which calls were inlined into a function.  */

#ifndef GP_GMON_SYMBOLS_INLINED_CALLS_H
#define GP_GMON_SYMBOLS_INLINED_CALLS_H

#include <obstack.h>

#include "symbols/source_files.h"

/* It owns the calls of all of a program's functions, and their callees.  */
struct call_reader
{
  const struct dwarf_file *file;
  bool reads_names;
  struct obstack memory;
  htab_t callees, callees_by_entry;
};

void call_reader_init (struct call_reader *reader,
                       const struct dwarf_file *file, bool reads_names);
void call_reader_deinit (struct call_reader *reader);

/* Give LINES the calls in FUNCTION, which the entry DIE describes, and its own
   file.  FILES are those of its unit.  Without names, calls that cannot change
   the line shown are left out.  */
void call_reader_read (struct call_reader *reader, struct unit_files *files,
                       Dwarf_Die *die, const struct function *function,
                       struct function_lines *lines);

#endif
