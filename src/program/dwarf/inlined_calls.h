/* Reads which calls were inlined into a function.  */

#ifndef GP_GMON_PROGRAM_DWARF_INLINED_CALLS_H
#define GP_GMON_PROGRAM_DWARF_INLINED_CALLS_H

#include "program/dwarf/line_program.h"
#include "program/dwarf/scoped_name.h"

/* Owns the calls of a program's functions, and their callees.  Set the first
   two fields and zero the rest.  */
struct call_reader
{
  const struct dwarf_file *file;
  bool reads_names;
  struct scope_cache scopes;
  VECTOR (void *) blocks;
  struct map callees;          /* By name and place.  */
  struct map callees_by_entry; /* By the address of a DWARF entry.  */
};

void call_reader_deinit (struct call_reader *reader);

/* Give the LINES of FUNCTION, which the entry DIE describes, their calls and
   their own file.  FILES are those of the unit.  Without names, calls that
   cannot change the line shown are left out.  */
void call_reader_read (struct call_reader *reader, struct unit_files *files,
                       Dwarf_Die *die, const struct function *function,
                       struct function_lines *lines);

#endif
