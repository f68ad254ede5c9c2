/* Reads which calls were inlined into a function.  */

#ifndef GP_GMON_PROGRAM_DWARF_INLINED_CALLS_H
#define GP_GMON_PROGRAM_DWARF_INLINED_CALLS_H

#include "program/dwarf/line_program.h"
#include "program/dwarf/scoped_name.h"

struct call_reader
{
  struct line_programs lines;
  struct arena *results; /* Owns the paths, the calls and their callees.  */
  bool reads_names;
  struct scope_cache scopes;
  struct map callees;          /* By name and place.  */
  struct map callees_by_entry; /* By the address of a DWARF entry.  */
};

/* Fill the zeroed READER, which must not move.  It is of use until FILE is
   closed.  */
void call_reader_init (struct call_reader *reader, struct dwarf_file *file,
                       struct arena *results, bool reads_names);

/* Give the LINES of FUNCTION, which the entry DIE describes, their calls and
   their own file.  PROGRAM is that of the unit.  Without names, calls that
   cannot change the line shown are left out.  */
void call_reader_read (struct call_reader *reader,
                       struct line_program *program, Dwarf_Die *die,
                       const struct function *function,
                       struct function_lines *lines);

#endif
