#include "experiment/standin_dwarf.h"

#include "base/dwarf.h"
#include "base/sort.h"
#include "experiment/standin.h"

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
  0, 1, 13,                           /* Special opcodes, which are unused.  */
  0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, /* Operands of the standard ones.  */
  0                                   /* No folders: paths are whole.  */
};
/* clang-format on */

/* A function that has lines.  It belongs to the file of the first.  */
struct member
{
  uint64_t file;
  const struct function *function;
  const struct line_row *first_row;
};

struct writer
{
  const struct line_table *table;
  uint64_t shift;
  unsigned word_size;
  struct bytebuf info, ranges, lines;

  /* The current unit: its files, each file's number in it or 0, and the
     opcodes of its line table.  */
  VECTOR (uint32_t) files;
  uint32_t *numbers;
  struct bytebuf program;
};

static void
writer_deinit (struct writer *writer)
{
  bytebuf_deinit (&writer->info);
  bytebuf_deinit (&writer->ranges);
  bytebuf_deinit (&writer->lines);
  bytebuf_deinit (&writer->program);
  free (writer->files.items);
  free (writer->numbers);
}

/* Return the first row with a line, from ROW on, that starts before END.  */
static const struct line_row *
next_row (const struct line_table *table, const struct line_row *row,
          uint64_t end)
{
  for (; row <= VECTOR_LAST (&table->rows) && row->address < end; row++)
    if (row->line)
      return row;
  return NULL;
}

static const struct line_row *
first_row (const struct line_table *table, const struct function *function)
{
  size_t rank = VECTOR_RANK (&table->rows, address, function->start);
  return next_row (table, &table->rows.items[rank ? rank - 1 : 0],
                   function->end);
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

static uint32_t
file_number (struct writer *writer, uint32_t file)
{
  if (!writer->numbers[file])
    {
      VECTOR_PUSH (&writer->files, file);
      writer->numbers[file] = (uint32_t)writer->files.count;
    }
  return writer->numbers[file];
}

static void
write_opcode (struct bytebuf *out, unsigned opcode, uint64_t operand)
{
  bytebuf_uint (out, opcode, 1);
  bytebuf_uleb128 (out, operand);
}

static void
write_sequence (struct writer *writer, const struct member *member)
{
  struct bytebuf *out = &writer->program;
  const struct function *function = member->function;
  struct line_row now = { function->start, member->first_row->file, 1 };
  write_opcode (out, DW_LNS_extended, 1 + writer->word_size);
  bytebuf_uint (out, DW_LNE_set_address, 1);
  write_address (writer, out, function->start);
  for (const struct line_row *row = member->first_row; row;
       row = next_row (writer->table, row + 1, function->end))
    {
      uint64_t address = max_u64 (row->address, function->start);
      if (row->file != now.file)
        write_opcode (out, DW_LNS_set_file, file_number (writer, row->file));
      write_opcode (out, DW_LNS_advance_pc, address - now.address);
      bytebuf_uint (out, DW_LNS_advance_line, 1);
      bytebuf_sleb128 (out, (int64_t)row->line - now.line);
      bytebuf_uint (out, DW_LNS_copy, 1);
      now = (struct line_row){ address, row->file, row->line };
    }
  write_opcode (out, DW_LNS_advance_pc, function->end - now.address);
  write_opcode (out, DW_LNS_extended, 1);
  bytebuf_uint (out, DW_LNE_end_sequence, 1);
}

static void
write_member (struct writer *writer, const struct member *member)
{
  bytebuf_uint (&writer->info, FUNCTION_CODE, 1);
  write_range (writer, &writer->info, member->function);
  bytebuf_uint (&writer->info, 1, 1); /* The unit's own file.  */
  bytebuf_uint (&writer->info, member->first_row->line, 4);
  write_range (writer, &writer->ranges, member->function);
  write_sequence (writer, member);
}

/* Write the current unit's line table, and forget the unit.  */
static void
write_line_table (struct writer *writer)
{
  struct bytebuf *out = &writer->lines;
  size_t table = begin_length (out);
  bytebuf_uint (out, DWARF_VERSION, 2);
  size_t header = begin_length (out);
  bytebuf_bytes (out, line_parameters, sizeof line_parameters);
  VECTOR_FOR_EACH (file, &writer->files)
    {
      bytebuf_string (out, writer->table->files.items[*file]);
      bytebuf_zeros (out, 3); /* Folder, date and size.  */
      writer->numbers[*file] = 0;
    }
  bytebuf_string (out, "");
  end_length (out, header);
  bytebuf_bytes (out, writer->program.data, writer->program.size);
  end_length (out, table);
  writer->files.count = writer->program.size = 0;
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
  bytebuf_string (out, writer->table->files.items[first->file]);
  bytebuf_uint (out, writer->lines.size, 4);
  bytebuf_uint (out, 0, writer->word_size);
  bytebuf_uint (out, writer->ranges.size, 4);

  /* gprofng 2.44 takes file 1 to be the second in the list.  */
  file_number (writer, first->first_row->file);
  VECTOR_PUSH (&writer->files, first->first_row->file);
  const struct member *member = first;
  for (; member < end && member->file == first->file; member++)
    write_member (writer, member);
  bytebuf_uint (out, 0, 1);
  end_length (out, unit);
  bytebuf_zeros (&writer->ranges, 2 * writer->word_size);
  write_line_table (writer);
  return member;
}

static void
add_sections (const struct writer *writer, struct elf_writer *elf)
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
standin_write_dwarf (const struct image *image, unsigned kinds, uint64_t shift,
                     struct elf_writer *elf)
{
  const struct line_table *table = &image->lines;
  const struct line_row *row;
  AUTO_VECTOR VECTOR (struct member) members = { 0 };
  VECTOR_FOR_EACH (function, &image->functions)
    if (kinds & KIND_SET (function->kind) && table->rows.count
        && (row = first_row (table, function)))
      VECTOR_PUSH (&members, (struct member){ row->file, function, row });
  if (!members.count)
    return;
  VECTOR_SORT (&members, file);

  CLEANUP (writer_deinit)
  struct writer writer
      = { table, shift, elf->word_size,
          .numbers = XCNEWVEC (uint32_t, table->files.count) };
  const struct member *end = members.items + members.count;
  for (const struct member *next = members.items; next < end;)
    next = write_unit (&writer, next, end);
  add_sections (&writer, elf);
}
