/* Encoding a little-endian ELF file, section by section.  */

#ifndef GP_GMON_EXPERIMENT_STANDIN_ELF_H
#define GP_GMON_EXPERIMENT_STANDIN_ELF_H

#include <elf.h>

#include "base/bytebuf.h"

struct section_header
{
  uint32_t type, link, info;
  uint64_t flags, address, offset, size, entry_size;
};

struct elf_writer
{
  struct bytebuf *out;
  uint16_t machine;
  unsigned word_size;
  struct bytebuf headers, section_names;
  unsigned section_count;
  struct bytebuf symbols, symbol_names;
};

/* Start a file in the empty buffer OUT.  */
void elf_writer_init (struct elf_writer *elf, uint16_t machine,
                      unsigned word_size, struct bytebuf *out);
void elf_writer_deinit (struct elf_writer *elf);

/* Describe a section whose bytes the caller places.  Sections are numbered
   from 1.  */
void elf_add_header (struct elf_writer *elf, const char *name,
                     struct section_header header);

/* Append CONTENT to the file, as a section that is not loaded.  */
void elf_add_section (struct elf_writer *elf, const char *name,
                      struct section_header header,
                      const struct bytebuf *content);

void elf_add_function (struct elf_writer *elf, const char *name,
                       unsigned section, uint64_t address, uint64_t size);

/* Write the tables and the file's header.  Its one segment spans the offsets
   below CODE_END.  */
void elf_finish (struct elf_writer *elf, uint64_t code_end);

#endif
