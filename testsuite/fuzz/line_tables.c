/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The input is the sections of DWARF that are named below, with a marker
   between each and the next.  They are put into a program with a few
   functions.  If its size is odd, the line tables are padded so that the
   program is trimmed.  */

#include <sys/mman.h>

#include "image.h"
#include "program/symbols.h"

#define MARKER "<next>"

enum
{
  CODE_END = 0x2000,
  FUNCTION_SPACING = 0x200,
  LARGE_PADDING = 2 << 20
};

static void
add_code (struct elf_writer *elf)
{
  elf_add_header (elf, ".text",
                  (struct section_header){ SHT_NOBITS,
                                           .flags = SHF_ALLOC | SHF_EXECINSTR,
                                           .size = CODE_END });
  for (uint64_t start = 0; start < CODE_END; start += FUNCTION_SPACING)
    elf_add_function (elf, "f", 1, start, 0);
}

static void
add_dwarf (struct elf_writer *elf, const uint8_t *data, size_t size)
{
  static const char *const names[]
      = { ".debug_line", ".debug_line_str", ".debug_str", ".debug_info",
          ".debug_abbrev" };
  bool is_large = size % 2;
  for (size_t i = 0; i < ARRAY_SIZE (names) && size; i++)
    {
      const uint8_t *marker = memmem (data, size, MARKER, strlen (MARKER));
      size_t length = marker ? (size_t)(marker - data) : size;
      struct bytebuf content = { 0 };
      bytebuf_bytes (&content, data, length);
      if (is_large && i == 0)
        bytebuf_zeros (&content, LARGE_PADDING);
      elf_add_section (elf, names[i],
                       (struct section_header){ .type = SHT_PROGBITS },
                       &content);
      length += marker ? strlen (MARKER) : 0;
      data += length;
      size -= length;
    }
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  CLEANUP (elf_writer_deinit) struct elf_writer elf;
  elf_writer_init (&elf, EM_X86_64, 8, false);
  add_code (&elf);
  add_dwarf (&elf, data, size);
  elf_finish (&elf, CODE_END);

  AUTO_CLOSE int fd = memfd_create ("program", 0);
  AUTO_FREE char *path = xasprintf ("/proc/self/fd/%d", fd);
  VECTOR_FOR_EACH (part, &elf.parts)
    REQUIRE (write (fd, part->data, part->size) == (ssize_t)part->size);
  CLEANUP (program_deinit) struct program program = { 0 };
  program_init (&program);
  REQUIRE (!symbols_load (path, NULL, &program.image));
  check_image (&program.image);
  return 0;
}
