/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The ELF file that stands in for a program in an experiment.  It has the
   program's names, lines and code in a form that every viewer reads.  */

#ifndef GP_GMON_PROGRAM_STANDIN_H
#define GP_GMON_PROGRAM_STANDIN_H

#include "base/elf_writer.h"
#include "model/line_table.h"

struct standin
{
  struct elf_writer elf; /* Its parts take the code from the image's file.  */
  VECTOR (struct section) sections; /* With their offsets in the new file.  */
  uint64_t first_offset, size; /* The part of that file which holds code.  */
  char *name;                  /* The path by which the viewer knows it.  */
  uint64_t content;            /* A hash of its bytes, apart from the code.  */
};

/* Fill the zeroed STANDIN with the sorted SPANS of IMAGE, at their own
   addresses, and with their LINES, which may be NULL.  Code between functions
   is named by its address.  The offsets depend neither on the lines nor on
   WITH_CODE.  */
struct error *standin_init (struct standin *standin, const struct image *image,
                            const span_list *spans,
                            const struct line_table *lines, bool with_code);
void standin_deinit (struct standin *standin);

/* Add sections for the functions among SPANS that have lines in TABLE, with
   SHIFT added to every address.  */
void standin_write_dwarf (const struct line_table *table,
                          const span_list *spans, uint64_t shift,
                          struct elf_writer *elf);

#endif
