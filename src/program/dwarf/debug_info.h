/* Makes line tables from one program's DWARF.  In a large program, a unit is
   read only once one of its functions is asked for.  A table does not depend
   on what was asked for before, apart from how its files are numbered.  One
   thread at a time may use it.  */

#ifndef GP_GMON_PROGRAM_DWARF_DEBUG_INFO_H
#define GP_GMON_PROGRAM_DWARF_DEBUG_INFO_H

#include "program/dwarf/inlined_calls.h"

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
  struct call_reader calls;
  struct debug_unit *units; /* One for each of the file's.  */
  struct map functions;   /* By address: lines whose calls have been read.  */
  uint64_t opcode_budget; /* Damaged units could all share one large table.  */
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

#endif
