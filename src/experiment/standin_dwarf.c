#include "experiment/standin_dwarf.h"

#include <dwarf.h>

#include "base/leb128.h"
#include "base/sort.h"
#include "experiment/standin_rows.h"

enum
{
  DWARF_VERSION = 4,
  UNIT_CODE = 1,
  FUNCTION_CODE = 2
};

/* clang-format off */
static const unsigned char abbreviations[] = {
  UNIT_CODE, DW_TAG_compile_unit, true,
    DW_AT_name, DW_FORM_string,
    DW_AT_stmt_list, DW_FORM_sec_offset,
    DW_AT_low_pc, DW_FORM_addr,
    DW_AT_ranges, DW_FORM_sec_offset,
    0, 0,
  FUNCTION_CODE, DW_TAG_subprogram, false,
    DW_AT_low_pc, DW_FORM_addr,
    DW_AT_high_pc, DW_FORM_addr,
    DW_AT_decl_file, DW_FORM_data1,
    DW_AT_decl_line, DW_FORM_data4,
    0, 0,
  0
};

static const unsigned char line_parameters[] = {
  1, 1, true,                         /* Sizes of instructions; statements.  */
  (unsigned char)LINE_BASE, LINE_RANGE, OPCODE_BASE,
  0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, /* Operands of the standard ones.  */
  0                                   /* No folders: paths are whole.  */
};
/* clang-format on */

/* A function that has lines.  It belongs to the unit for its own file.  */
struct member
{
  uint64_t unit, file;
  size_t function;
};

struct writer
{
  const struct image *image;
  uint64_t shift;
  unsigned word_size;
  struct standin_rows rows;
  struct bytebuf info, ranges, lines;

  /* The current unit's files, and each file's number in it or 0.  */
  VECTOR (uint32_t) files;
  uint32_t *numbers;
};

static void
writer_deinit (struct writer *writer)
{
  standin_rows_deinit (&writer->rows);
  bytebuf_deinit (&writer->info);
  bytebuf_deinit (&writer->ranges);
  bytebuf_deinit (&writer->lines);
  free (writer->files.items);
  free (writer->numbers);
}

static void
write_address (const struct writer *writer, struct bytebuf *out,
               uint64_t address)
{
  bytebuf_uint (out, address + writer->shift, writer->word_size);
}

/* gprofng takes the end of a range as part of it, and would draw the next
   function in.  */
static void
write_range (const struct writer *writer, struct bytebuf *out,
             const struct function *function)
{
  write_address (writer, out, function->start);
  write_address (writer, out, function->end - 1);
}

/* Reserve a length, which end_length sets to the bytes written since.  */
static size_t
begin_length (struct bytebuf *out)
{
  bytebuf_zeros (out, 4);
  return out->size;
}

static void
end_length (struct bytebuf *out, size_t start)
{
  bytebuf_patch (out, start - 4, out->size - start, 4);
}

static void
add_file (struct writer *writer, uint32_t file)
{
  if (!writer->numbers[file])
    {
      VECTOR_PUSH (&writer->files, file);
      writer->numbers[file] = (uint32_t)writer->files.count;
    }
}

static const char *
file_path (const struct writer *writer, uint64_t file)
{
  const text_list *files = &writer->image->lines.files;
  return file < files->count ? files->items[file] : NO_LINE_FILE;
}

static void
write_sequence (struct writer *writer, size_t function)
{
  struct bytebuf *out = &writer->lines;
  const struct encoded_block *block
      = standin_rows_block (&writer->rows, function);
  const struct encoded_function *rows = &writer->rows.functions[function];
  bytebuf_uint (out, EXTENDED_OPCODE, 1);
  bytebuf_uint (out, 1 + writer->word_size, 1);
  bytebuf_uint (out, DW_LNE_set_address, 1);
  write_address (writer, out, writer->image->functions.items[function].start);
  size_t done = rows->start;
  for (size_t i = rows->first_change; i < rows->end_change; i++)
    {
      struct file_change change = block->changes.items[i];
      bytebuf_bytes (out, block->opcodes.data + done, change.offset - done);
      bytebuf_uleb128 (out, writer->numbers[change.file]);
      done = change.offset;
    }
  bytebuf_bytes (out, block->opcodes.data + done, rows->end - done);
}

static void
write_member (struct writer *writer, const struct member *member)
{
  const struct image *image = writer->image;
  const struct function *function = &image->functions.items[member->function];
  const struct encoded_block *block
      = standin_rows_block (&writer->rows, member->function);
  const struct encoded_function *rows
      = &writer->rows.functions[member->function];
  for (size_t i = rows->first_change; i < rows->end_change; i++)
    add_file (writer, block->changes.items[i].file);
  bytebuf_uint (&writer->info, FUNCTION_CODE, 1);
  write_range (writer, &writer->info, function);
  bytebuf_uint (&writer->info, 1, 1); /* The unit's own file.  */
  bytebuf_uint (&writer->info, rows->first_line, 4);
  write_range (writer, &writer->ranges, function);
}

/* Write the current unit's line table, and forget the unit.  */
static void
write_line_table (struct writer *writer, const struct member *first,
                  const struct member *end)
{
  struct bytebuf *out = &writer->lines;
  size_t table = begin_length (out);
  bytebuf_uint (out, DWARF_VERSION, 2);
  size_t header = begin_length (out);
  bytebuf_bytes (out, line_parameters, sizeof line_parameters);
  VECTOR_FOR_EACH (file, &writer->files)
    {
      bytebuf_string (out, file_path (writer, *file));
      bytebuf_zeros (out, 3); /* Folder, date and size.  */
    }
  bytebuf_string (out, "");
  end_length (out, header);
  for (const struct member *member = first; member < end; member++)
    write_sequence (writer, member->function);
  end_length (out, table);
  VECTOR_FOR_EACH (file, &writer->files)
    writer->numbers[*file] = 0;
  writer->files.count = 0;
}

/* Write the members from FIRST that share its file.  Return the next.  */
static const struct member *
write_unit (struct writer *writer, const struct member *first,
            const struct member *end)
{
  struct bytebuf *out = &writer->info;
  size_t unit = begin_length (out);
  bytebuf_uint (out, DWARF_VERSION, 2);
  bytebuf_uint (out, 0, 4); /* The offset of its abbreviations.  */
  bytebuf_uint (out, writer->word_size, 1);
  bytebuf_uint (out, UNIT_CODE, 1);
  bytebuf_string (out, file_path (writer, first->file));
  bytebuf_uint (out, writer->lines.size, 4);
  bytebuf_uint (out, 0, writer->word_size);
  bytebuf_uint (out, writer->ranges.size, 4);

  /* gprofng 2.44 takes file 1 to be the second in the list.  */
  add_file (writer, (uint32_t)first->file);
  VECTOR_PUSH (&writer->files, (uint32_t)first->file);
  const struct member *member = first;
  for (; member < end && member->file == first->file; member++)
    write_member (writer, member);
  bytebuf_uint (out, 0, 1);
  end_length (out, unit);
  bytebuf_zeros (&writer->ranges, 2 * writer->word_size);
  write_line_table (writer, first, member);
  return member;
}

static void
add_sections (struct writer *writer, struct elf_writer *elf)
{
  const struct section_header header = { .type = SHT_PROGBITS };
  CLEANUP (bytebuf_deinit) struct bytebuf codes = { 0 };
  bytebuf_bytes (&codes, abbreviations, sizeof abbreviations);
  elf_add_section (elf, ".debug_abbrev", header, &codes);
  elf_add_section (elf, ".debug_info", header, &writer->info);
  elf_add_section (elf, ".debug_ranges", header, &writer->ranges);
  elf_add_section (elf, ".debug_line", header, &writer->lines);
}

void
standin_write_dwarf (const struct image *image, uint64_t shift,
                     struct elf_writer *elf)
{
  const struct line_table *table = &image->lines;
  if (!table->functions)
    return;
  CLEANUP (writer_deinit)
  struct writer writer
      = { image, shift, elf->word_size,
          .numbers = XCNEWVEC (uint32_t, table->files.count + 1) };
  standin_rows_init (&writer.rows, image);

  /* Units come in the order of their first functions, because the numbers of
     files depend on what was read before.  */
  AUTO_FREE size_t *firsts = XCNEWVEC (size_t, table->files.count);
  AUTO_VECTOR VECTOR (struct member) members = { 0 };
  for (size_t i = 0; i < image->functions.count; i++)
    if (writer.rows.functions[i].end)
      {
        uint32_t file = table->functions[i].file;
        firsts[file] = firsts[file] ? firsts[file] : i + 1;
        VECTOR_PUSH (&members, (struct member){ firsts[file], file, i });
      }
  if (!members.count)
    return;
  VECTOR_SORT (&members, unit);

  const struct member *end = members.items + members.count;
  for (const struct member *next = members.items; next < end;)
    next = write_unit (&writer, next, end);
  add_sections (&writer, elf);
}
