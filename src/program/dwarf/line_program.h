/* A unit's line table: its files, and the opcodes that make its rows.  libdw
   lists the files, but its rows are of no use: it sorts them by address, which
   mixes in those of code that the linker discarded.  */

#ifndef GP_GMON_PROGRAM_DWARF_LINE_PROGRAM_H
#define GP_GMON_PROGRAM_DWARF_LINE_PROGRAM_H

#include "base/map.h"
#include "model/line_table.h"
#include "program/dwarf/dwarf_file.h"

#define NO_FILE UINT32_MAX

/* Maps one unit's file indexes to numbers that the whole program shares.  */
struct unit_files
{
  struct map *paths; /* Interns the program's files.  */
  Dwarf_Files *table;
  const char *folder; /* Where the compiler ran, or NULL.  */
  size_t first, count;
  uint32_t *numbers; /* In PATHS, plus 1; 0 until it is asked for.  */
};

/* Fill FILES for UNIT.  It has no files if the result is false.  */
bool unit_files_init (struct unit_files *files, struct map *paths,
                      Dwarf_Die *unit);
void unit_files_deinit (struct unit_files *files);

/* Return a row without an address for LINE of the unit's file INDEX.  */
struct line_row unit_files_row (struct unit_files *files, uint64_t index,
                                uint64_t line);

typedef VECTOR (struct line_row) line_row_list;

struct line_program
{
  struct unit_files files;
  struct cursor file_table; /* Empty before DWARF 5.  */
  struct cursor opcodes;
  unsigned offset_size, instruction_size, line_range, opcode_base;
  int line_base;
  const unsigned char *operand_counts;
};

/* Fill the zeroed PROGRAM from the line table of FILE's UNIT.  Fail if that is
   damaged.  A unit without a table gets an empty program.  */
bool line_program_init (struct line_program *program, struct dwarf_file *file,
                        struct map *paths, Dwarf_Die *unit);
void line_program_deinit (struct line_program *program);

/* Fill the empty ROWS, in order of address, for the code that is in FILE's
   image.  A row without a line ends each stretch of code.  Fail if the program
   is damaged.  */
bool line_program_run (struct line_program *program,
                       const struct dwarf_file *file, line_row_list *rows);

/* Add to TABLE the recorded digests of the files that have been numbered.  */
void line_program_add_digests (const struct line_program *program,
                               struct line_table *table);

#endif
