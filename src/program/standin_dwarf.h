/* The source lines of a stand-in, as the little DWARF 4 that gprofng needs: a
   unit for each source file, with its functions and their line table.  */

#ifndef GP_GMON_PROGRAM_STANDIN_DWARF_H
#define GP_GMON_PROGRAM_STANDIN_DWARF_H

#include "base/elf_writer.h"
#include "model/line_table.h"

/* Add sections for the functions among SPANS that have lines in TABLE, with
   SHIFT added to every address.  */
void standin_write_dwarf (const struct line_table *table,
                          const span_list *spans, uint64_t shift,
                          struct elf_writer *elf);

#endif
