/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A unit's line table: its files, and the opcodes that make its rows.  libdw's
   reader is of no use: it sorts the rows by address, which mixes in those of
   code that the linker discarded.  */

#ifndef GP_GMON_PROGRAM_DWARF_LINE_PROGRAM_H
#define GP_GMON_PROGRAM_DWARF_LINE_PROGRAM_H

#include "model/line_table.h"
#include "program/dwarf/dwarf_file.h"

#define NO_FILE UINT32_MAX

typedef VECTOR (struct listed_file) file_list;

struct line_program
{
  struct dwarf_file *file;
  const char *folder; /* Where the compiler ran, or NULL.  */
  file_list folders, files;
  struct cursor opcodes; /* Empty if it is damaged.  */
  bool is_damaged;
  unsigned instruction_size, line_range, opcode_base;
  int line_base;
  const unsigned char *operand_counts;
};

/* Return UNIT's program, which is empty if it has no table.  It lives until
   the file is closed.  */
struct line_program *line_program_of (struct dwarf_file *file,
                                      Dwarf_Die *unit);

/* Return a row without an address for LINE of PROGRAM's file INDEX.  */
struct line_row line_program_row (struct line_program *program, uint64_t index,
                                  uint64_t line);

typedef VECTOR (struct line_row) line_row_list;

/* Fill the empty ROWS, in order of address, for the code that is in the
   image.  A row without a line ends each stretch of code.  Fail if the program
   is damaged.  */
bool line_program_run (struct line_program *program, line_row_list *rows);

/* Add to TABLE the recorded digests of the files that have been numbered.  */
void line_program_add_digests (const struct line_program *program,
                               struct line_table *table);

#endif
