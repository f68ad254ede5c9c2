/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Encoding an ELF file, section by section.  */

#ifndef GP_GMON_BASE_ELF_WRITER_H
#define GP_GMON_BASE_ELF_WRITER_H

#include <elf.h>

#include "base/file.h"

struct section_header
{
  uint32_t type, link, info;
  uint64_t flags, address, offset, size, entry_size;
};

struct elf_writer
{
  uint16_t machine;
  unsigned word_size;
  file_part_list parts; /* The file so far.  The writer owns their data.  */
  uint64_t size;
  struct bytebuf headers, section_names;
  unsigned section_count;
  struct bytebuf symbols, symbol_names;
};

void elf_writer_init (struct elf_writer *elf, uint16_t machine,
                      unsigned word_size, bool big_endian);
void elf_writer_deinit (struct elf_writer *elf);

/* Describe a section whose bytes the caller places.  Sections are numbered
   from 1.  */
void elf_add_header (struct elf_writer *elf, const char *name,
                     struct section_header header);

/* Append the SIZE bytes that are at OFFSET in another file.  */
void elf_add_copy (struct elf_writer *elf, uint64_t offset, uint64_t size);

/* Append CONTENT as a section that is not loaded, and leave CONTENT empty.  */
void elf_add_section (struct elf_writer *elf, const char *name,
                      struct section_header header, struct bytebuf *content);

void elf_add_function (struct elf_writer *elf, const char *name,
                       unsigned section, uint64_t address, uint64_t size);

/* Write the tables and the file's header.  Its one segment spans the offsets
   below CODE_END.  */
void elf_finish (struct elf_writer *elf, uint64_t code_end);

#endif
