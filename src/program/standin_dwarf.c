/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The source lines of a stand-in, as the little DWARF 4 that gprofng needs: a
   unit for each source file, with its functions and their line table.  */

#include "program/standin.h"

#include <dwarf.h>

#include "base/leb128.h"
#include "base/sort.h"

/* gprofng ignores a row for line 0, and would count its code to the line
   before.  So such code is put on line 1 of a file of this name, which comes
   after the table's files.  */
#define NO_LINE_FILE "<no line>"

enum
{
  DWARF_VERSION = 4,
  UNIT_CODE = 1,
  FUNCTION_CODE = 2,

  /* A special opcode adds to both the line and the address.  */
  LINE_BASE = -3,
  LINE_RANGE = 10,
  OPCODE_BASE = 13,
  ADVANCE_LIMIT = (256 - OPCODE_BASE) / LINE_RANGE,
  EXTENDED_OPCODE = 0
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
  const struct function *function;
};

struct writer
{
  const struct line_table *table;
  uint64_t shift;
  unsigned word_size;
  struct bytebuf info, ranges, lines;

  /* The current unit's opcodes, its files, and each file's number in it or 0.
   */
  struct bytebuf opcodes;
  VECTOR (uint32_t) files;
  uint32_t *numbers;
};

static void
writer_deinit (struct writer *writer)
{
  bytebuf_deinit (&writer->opcodes);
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

/* Return FILE's number in the current unit, adding it if it is new.  */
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

static const char *
file_path (const struct writer *writer, uint64_t file)
{
  const struct line_table *table = writer->table;
  return file < table->files.count ? table->files.items[file] : NO_LINE_FILE;
}

static void
write_opcode (struct bytebuf *out, unsigned opcode, uint64_t operand)
{
  bytebuf_uint (out, opcode, 1);
  bytebuf_uleb128 (out, operand);
}

static void
write_row (struct writer *writer, struct line_row previous,
           struct line_row row)
{
  struct bytebuf *out = &writer->opcodes;
  uint64_t advance = row.address - previous.address;
  int64_t lines = (int64_t)row.line - previous.line;
  if (row.file != previous.file)
    write_opcode (out, DW_LNS_set_file, file_number (writer, row.file));
  if (advance >= ADVANCE_LIMIT)
    {
      write_opcode (out, DW_LNS_advance_pc, advance);
      advance = 0;
    }
  if (lines < LINE_BASE || lines >= LINE_BASE + LINE_RANGE)
    {
      bytebuf_uint (out, DW_LNS_advance_line, 1);
      bytebuf_sleb128 (out, lines);
      lines = 0;
    }
  bytebuf_uint (
      out, OPCODE_BASE + LINE_RANGE * advance + (uint64_t)(lines - LINE_BASE),
      1);
}

/* Write a function's rows, and return its first line in its own file.  */
static uint32_t
write_sequence (struct writer *writer, struct line_walk walk)
{
  const struct line_table *table = writer->table;
  const struct line_row no_line = { 0, (uint32_t)table->files.count, 1 };
  struct bytebuf *out = &writer->opcodes;
  uint64_t start = walk.next;
  uint32_t first_line = 0;
  struct line_row previous = { start, walk.lines->file, 1 };
  write_opcode (out, EXTENDED_OPCODE, 1 + writer->word_size);
  bytebuf_uint (out, DW_LNE_set_address, 1);
  write_address (writer, out, start);
  while (line_walk_next (&walk))
    {
      const struct line_row *shown
          = line_chain_shown (table, walk.lines, walk.chain);
      struct line_row row = shown ? *shown : no_line;
      row.address = walk.address;
      if (!first_line && row.file == walk.lines->file)
        first_line = row.line;
      if (row.address == start || row.line != previous.line
          || row.file != previous.file)
        {
          write_row (writer, previous, row);
          previous = row;
        }
    }
  write_opcode (out, DW_LNS_advance_pc, walk.end - previous.address);
  write_opcode (out, EXTENDED_OPCODE, 1);
  bytebuf_uint (out, DW_LNE_end_sequence, 1);
  return first_line;
}

static void
write_member (struct writer *writer, const struct member *member)
{
  const struct function *function = member->function;
  uint32_t first_line
      = write_sequence (writer, line_table_walk (writer->table, function));
  bytebuf_uint (&writer->info, FUNCTION_CODE, 1);
  write_range (writer, &writer->info, function);
  bytebuf_uint (&writer->info, 1, 1); /* The unit's own file.  */
  bytebuf_uint (&writer->info, first_line, 4);
  write_range (writer, &writer->ranges, function);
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
      bytebuf_string (out, file_path (writer, *file));
      bytebuf_zeros (out, 3); /* Folder, date and size.  */
    }
  bytebuf_string (out, "");
  end_length (out, header);
  bytebuf_bytes (out, writer->opcodes.data, writer->opcodes.size);
  end_length (out, table);
  VECTOR_FOR_EACH (file, &writer->files)
    writer->numbers[*file] = 0;
  writer->files.count = writer->opcodes.size = 0;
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
  file_number (writer, (uint32_t)first->file);
  VECTOR_PUSH (&writer->files, (uint32_t)first->file);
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

static bool
has_lines (const struct function_lines *lines)
{
  for (size_t i = 0; i < lines->row_count; i++)
    if (lines->rows[i].line)
      return true;
  return false;
}

void
standin_write_dwarf (const struct line_table *table, const span_list *spans,
                     uint64_t shift, struct elf_writer *elf)
{
  CLEANUP (writer_deinit)
  struct writer writer
      = { table, shift, elf->word_size,
          .numbers = XCNEWVEC (uint32_t, table->files.count + 1) };

  /* Units come in the order of their first functions, because the numbers of
     files depend on what was read before.  */
  AUTO_FREE size_t *firsts = XCNEWVEC (size_t, table->files.count);
  AUTO_VECTOR VECTOR (struct member) members = { 0 };
  VECTOR_FOR_EACH (span, spans)
    if (span->function
        && has_lines (line_table_function (table, span->function)))
      {
        uint32_t file = line_table_function (table, span->function)->file;
        firsts[file] = firsts[file] ? firsts[file] : members.count + 1;
        struct member member = { firsts[file], file, span->function };
        VECTOR_PUSH (&members, member);
      }
  if (!members.count)
    return;
  VECTOR_SORT (&members, unit);

  const struct member *end = members.items + members.count;
  for (const struct member *next = members.items; next < end;)
    next = write_unit (&writer, next, end);
  add_sections (&writer, elf);
}
