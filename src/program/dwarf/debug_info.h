/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Makes line tables from one program's DWARF.  In a large program, a unit is
   read only once one of its functions is asked for.  A table does not depend
   on what was asked for before, apart from how its files are numbered.  One
   thread at a time may use it.  */

#ifndef GP_GMON_PROGRAM_DWARF_DEBUG_INFO_H
#define GP_GMON_PROGRAM_DWARF_DEBUG_INFO_H

#include "program/dwarf/line_program.h"

enum line_detail
{
  DETAIL_LINES,   /* Enough for profile_line_at.  */
  DETAIL_CALLEES, /* Also every inlined call, for profile_chain_at.  */
  DETAIL_FRAMES,  /* The same, for calls that get frames of their own.  */
  DETAIL_COUNT
};

struct debug_info
{
  enum line_detail detail;
  bool is_large; /* See program_is_large.  */
  struct dwarf_file file;
  struct arena *results;    /* Owns the rows, paths, calls and callees.  */
  struct debug_unit *units; /* One for each of the file's.  */
  uint64_t opcode_budget; /* Damaged units could all share one large table.  */
  struct map functions;   /* By address: lines whose calls have been read.  */
  struct map callees;     /* By name and place.  */
  struct map callees_by_entry; /* By the address of a DWARF entry.  */
  struct map scopes;           /* Likewise, the members of each.  */
};

/* Fill the zeroed INFO, which must then stay where it is until its file is
   closed.  What the tables point to is kept in RESULTS.  */
struct error *debug_info_init (struct debug_info *info,
                               const struct image *image,
                               enum line_detail detail, struct arena *results);

/* Fill the zeroed TABLE for the functions among the sorted SPANS.  Damaged
   debug information adds to WARNINGS and is no error.  */
void debug_info_read (struct debug_info *info, const span_list *spans,
                      struct line_table *table, text_list *warnings);

/* The rest is for this folder alone.  */

/* Give the LINES of FUNCTION, which the entry DIE describes, their calls and
   their own file.  PROGRAM is that of the unit.  With DETAIL_LINES, calls that
   cannot change the line shown are left out.  */
void inlined_calls_read (struct debug_info *info, struct line_program *program,
                         Dwarf_Die *die, const struct function *function,
                         struct function_lines *lines);

/* Return FUNCTION's linkage name, or else a name such as "geo::dot" or
   "main::{lambda#2}::operator()"; or NULL.  The caller frees the result.  */
char *scoped_name (struct debug_info *info, Dwarf_Die *function);

#endif
