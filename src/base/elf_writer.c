/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/elf_writer.h"

static bool
is_wide (const struct elf_writer *elf)
{
  return elf->word_size == 8;
}

#define ELF_SIZE(elf, type)                                                   \
  (is_wide (elf) ? sizeof (Elf64_##type) : sizeof (Elf32_##type))

/* Append CONTENT to the file, and leave it empty.  */
static void
add_bytes (struct elf_writer *elf, struct bytebuf *content)
{
  if (content->size)
    VECTOR_PUSH (&elf->parts, (struct file_part){ .data = content->data,
                                                  .size = content->size });
  else
    bytebuf_deinit (content);
  elf->size += content->size;
  *content = (struct bytebuf){ 0 };
}

static void
add_zeros (struct elf_writer *elf, size_t size)
{
  struct bytebuf zeros = { 0 };
  bytebuf_zeros (&zeros, size);
  add_bytes (elf, &zeros);
}

void
elf_writer_init (struct elf_writer *elf, uint16_t machine, unsigned word_size,
                 bool big_endian)
{
  *elf = (struct elf_writer){ machine, word_size, .section_count = 1 };
  elf->headers.big_endian = elf->symbols.big_endian = big_endian;
  add_zeros (elf, ELF_SIZE (elf, Ehdr) + ELF_SIZE (elf, Phdr));
  bytebuf_zeros (&elf->headers, ELF_SIZE (elf, Shdr));
  bytebuf_zeros (&elf->symbols, ELF_SIZE (elf, Sym));
  bytebuf_string (&elf->section_names, "");
  bytebuf_string (&elf->symbol_names, "");
}

void
elf_writer_deinit (struct elf_writer *elf)
{
  VECTOR_FOR_EACH (part, &elf->parts)
    free (part->data);
  free (elf->parts.items);
  bytebuf_deinit (&elf->headers);
  bytebuf_deinit (&elf->section_names);
  bytebuf_deinit (&elf->symbols);
  bytebuf_deinit (&elf->symbol_names);
}

static void
align (struct elf_writer *elf)
{
  add_zeros (elf, round_up (elf->size, 8) - elf->size);
}

void
elf_add_header (struct elf_writer *elf, const char *name,
                struct section_header header)
{
  struct bytebuf *out = &elf->headers;
  bytebuf_uint (out, elf->section_names.size, 4);
  bytebuf_uint (out, header.type, 4);
  bytebuf_uint (out, header.flags, elf->word_size);
  bytebuf_uint (out, header.address, elf->word_size);
  bytebuf_uint (out, header.offset, elf->word_size);
  bytebuf_uint (out, header.size, elf->word_size);
  bytebuf_uint (out, header.link, 4);
  bytebuf_uint (out, header.info, 4);
  bytebuf_uint (out, 1, elf->word_size); /* Alignment.  */
  bytebuf_uint (out, header.entry_size, elf->word_size);
  bytebuf_string (&elf->section_names, name);
  elf->section_count++;
}

void
elf_add_copy (struct elf_writer *elf, uint64_t offset, uint64_t size)
{
  VECTOR_PUSH (&elf->parts, (struct file_part){ NULL, offset, size });
  elf->size += size;
}

void
elf_add_section (struct elf_writer *elf, const char *name,
                 struct section_header header, struct bytebuf *content)
{
  header.offset = elf->size;
  header.size = content->size;
  elf_add_header (elf, name, header);
  add_bytes (elf, content);
}

void
elf_add_function (struct elf_writer *elf, const char *name, unsigned section,
                  uint64_t address, uint64_t size)
{
  struct bytebuf *out = &elf->symbols;
  bytebuf_uint (out, elf->symbol_names.size, 4);
  if (!is_wide (elf))
    {
      bytebuf_uint (out, address, 4);
      bytebuf_uint (out, size, 4);
    }
  bytebuf_uint (out, ELF64_ST_INFO (STB_GLOBAL, STT_FUNC), 1);
  bytebuf_uint (out, STV_DEFAULT, 1);
  bytebuf_uint (out, section, 2);
  if (is_wide (elf))
    {
      bytebuf_uint (out, address, 8);
      bytebuf_uint (out, size, 8);
    }
  bytebuf_string (&elf->symbol_names, name);
}

static void
add_tables (struct elf_writer *elf)
{
  static const char names_name[] = ".shstrtab";
  align (elf);
  elf_add_section (
      elf, ".symtab",
      (struct section_header){ SHT_SYMTAB, elf->section_count + 1, .info = 1,
                               .entry_size = ELF_SIZE (elf, Sym) },
      &elf->symbols);
  elf_add_section (elf, ".strtab",
                   (struct section_header){ .type = SHT_STRTAB },
                   &elf->symbol_names);
  elf_add_header (elf, names_name,
                  (struct section_header){ SHT_STRTAB, .offset = elf->size,
                                           .size = elf->section_names.size
                                                   + sizeof names_name });
  add_bytes (elf, &elf->section_names);
}

static void
write_file_header (const struct elf_writer *elf, uint64_t headers_offset,
                   struct bytebuf *out)
{
  bytebuf_text (out, ELFMAG);
  bytebuf_uint (out, is_wide (elf) ? ELFCLASS64 : ELFCLASS32, 1);
  bytebuf_uint (out, out->big_endian ? ELFDATA2MSB : ELFDATA2LSB, 1);
  bytebuf_uint (out, EV_CURRENT, 1);
  bytebuf_zeros (out, EI_NIDENT - EI_OSABI);
  bytebuf_uint (out, ET_EXEC, 2);
  bytebuf_uint (out, elf->machine, 2);
  bytebuf_uint (out, EV_CURRENT, 4);
  bytebuf_uint (out, 0, elf->word_size); /* Entry point.  */
  bytebuf_uint (out, ELF_SIZE (elf, Ehdr), elf->word_size);
  bytebuf_uint (out, headers_offset, elf->word_size);
  bytebuf_uint (out, 0, 4); /* Flags.  */
  bytebuf_uint (out, ELF_SIZE (elf, Ehdr), 2);
  bytebuf_uint (out, ELF_SIZE (elf, Phdr), 2);
  bytebuf_uint (out, 1, 2);
  bytebuf_uint (out, ELF_SIZE (elf, Shdr), 2);
  bytebuf_uint (out, elf->section_count, 2);
  bytebuf_uint (out, elf->section_count - 1, 2);
}

/* gprofng takes the size of this segment as the highest offset of code.  */
static void
write_segment (const struct elf_writer *elf, uint64_t size,
               struct bytebuf *out)
{
  bytebuf_uint (out, PT_LOAD, 4);
  if (is_wide (elf))
    bytebuf_uint (out, PF_R | PF_X, 4);
  bytebuf_zeros (out, 4 * elf->word_size); /* Its place, and size on disk.  */
  bytebuf_uint (out, size, elf->word_size);
  if (!is_wide (elf))
    bytebuf_uint (out, PF_R | PF_X, 4);
  bytebuf_uint (out, 1, elf->word_size); /* Alignment.  */
}

void
elf_finish (struct elf_writer *elf, uint64_t code_end)
{
  CLEANUP (bytebuf_deinit)
  struct bytebuf start = { .big_endian = elf->headers.big_endian };
  add_tables (elf);
  align (elf);
  write_file_header (elf, elf->size, &start);
  write_segment (elf, code_end, &start);
  memcpy (elf->parts.items[0].data, start.data, start.size);
  add_bytes (elf, &elf->headers);
}
