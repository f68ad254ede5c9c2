#include "symbols/dwarf_lines.h"

#include "base/sort.h"
#include "symbols/dwarf_files.h"

/* The rows for one stretch of code.  The last of them marks its end.  */
struct sequence
{
  uint64_t start, end;
  size_t first_row, row_count;
};

struct registers
{
  uint64_t address, file, line;
};

struct reader
{
  struct source_files sources;
  struct line_table unsorted;
  VECTOR (struct sequence) sequences;

  /* The current table.  */
  struct cursor in;
  unsigned instruction_size, line_range, opcode_base;
  int line_base;
  const unsigned char *operand_counts;

  /* The current sequence.  */
  struct registers now;
  size_t first_row;
  bool is_disordered;
};

static void
reader_deinit (struct reader *reader)
{
  source_files_deinit (&reader->sources);
  free (reader->unsorted.rows.items);
  free (reader->sequences.items);
}

/* Append ROW to the rows from FIRST on, replacing one at the same address.  */
static void
append_row (struct line_table *table, size_t first, struct line_row row)
{
  if (table->rows.count > first
      && VECTOR_LAST (&table->rows)->address == row.address)
    table->rows.count--;
  if (table->rows.count == first || !row.line
      || VECTOR_LAST (&table->rows)->line != row.line
      || VECTOR_LAST (&table->rows)->file != row.file)
    VECTOR_PUSH (&table->rows, row);
}

static void
emit_row (struct reader *reader)
{
  const struct registers *now = &reader->now;
  struct line_row row = { .address = target_code_address (
                              &reader->sources.image->target, now->address) };
  uint32_t file = now->line && now->line <= INT32_MAX
                      ? source_files_index (&reader->sources, now->file)
                      : NO_FILE;
  if (file != NO_FILE)
    row = (struct line_row){ row.address, file, (uint32_t)now->line };
  if (reader->unsorted.rows.count > reader->first_row)
    reader->is_disordered
        |= row.address < VECTOR_LAST (&reader->unsorted.rows)->address;
  append_row (&reader->unsorted, reader->first_row, row);
}

/* Drop the rows since the last whole sequence, and begin another.  */
static void
start_sequence (struct reader *reader)
{
  reader->unsorted.rows.count = reader->first_row;
  reader->now = (struct registers){ 0, 1, 1 };
  reader->is_disordered = false;
}

/* Linkers leave the rows of code that they discard, moved to address 0 or
   out of the program.  Firmware may have real code at 0 as well.  */
static bool
is_linked (const struct image *image, const struct sequence *sequence)
{
  if (sequence->start == sequence->end
      || !image_section_at (image, sequence->start))
    return false;
  if (sequence->start)
    return true;
  const struct function *last = image_function_at (image, sequence->end - 1);
  return image_function_at (image, 0) && last
         && (last->end == sequence->end || last->kind != FUNCTION_DECLARED);
}

static void
end_sequence (struct reader *reader)
{
  const struct line_table *table = &reader->unsorted;
  reader->now.line = 0;
  emit_row (reader);
  struct sequence sequence
      = { table->rows.items[reader->first_row].address,
          VECTOR_LAST (&table->rows)->address, reader->first_row,
          table->rows.count - reader->first_row };
  if (!reader->is_disordered && is_linked (reader->sources.image, &sequence))
    {
      VECTOR_PUSH (&reader->sequences, sequence);
      reader->first_row = table->rows.count;
    }
  start_sequence (reader);
}

static void
run_extended (struct reader *reader)
{
  uint64_t size = cursor_uleb128 (&reader->in);
  struct cursor operands = reader->in;
  if (!cursor_bytes (&reader->in, size) || !size)
    return;
  unsigned opcode = cursor_u8 (&operands);
  if (opcode == DW_LNE_end_sequence)
    end_sequence (reader);
  else if (opcode == DW_LNE_set_address && size > 1 && size <= 9)
    reader->now.address = cursor_uint (&operands, (unsigned)size - 1);
}

static void
advance (struct reader *reader, uint64_t instructions)
{
  reader->now.address += instructions * reader->instruction_size;
}

static void
run_special (struct reader *reader, unsigned number)
{
  advance (reader, number / reader->line_range);
  reader->now.line
      += (uint64_t)(reader->line_base + (int)(number % reader->line_range));
  emit_row (reader);
}

static void
run_standard (struct reader *reader, unsigned opcode)
{
  struct cursor *in = &reader->in;
  switch (opcode)
    {
    case DW_LNS_extended:
      run_extended (reader);
      break;
    case DW_LNS_copy:
      emit_row (reader);
      break;
    case DW_LNS_advance_pc:
      advance (reader, cursor_uleb128 (in));
      break;
    case DW_LNS_advance_line:
      reader->now.line += cursor_leb128 (in, true);
      break;
    case DW_LNS_set_file:
      reader->now.file = cursor_uleb128 (in);
      break;
    case DW_LNS_const_add_pc:
      advance (reader, (UINT8_MAX - reader->opcode_base) / reader->line_range);
      break;
    case DW_LNS_fixed_advance_pc:
      reader->now.address += cursor_u16 (in);
      break;
    default:
      for (unsigned i = 0; i < reader->operand_counts[opcode - 1]; i++)
        cursor_uleb128 (in);
    }
}

/* Leave READER at the first opcode of TABLE.  */
static bool
read_header (struct reader *reader, struct dwarf_unit *table)
{
  struct cursor *in = &table->in;
  if (table->version < 2 || table->version > 5)
    return false;
  if (table->version >= 5)
    cursor_u16 (in); /* The sizes of an address and a segment.  */
  uint64_t header_size = cursor_uint (in, table->offset_size);
  reader->in = *in;
  cursor_bytes (&reader->in, header_size);

  reader->instruction_size = cursor_u8 (in);
  if (table->version >= 4)
    cursor_u8 (in); /* Operations in an instruction.  */
  cursor_u8 (in);   /* Whether rows start statements.  */
  reader->line_base = (cursor_u8 (in) ^ 0x80) - 0x80;
  reader->line_range = cursor_u8 (in);
  reader->opcode_base = cursor_u8 (in);
  reader->operand_counts
      = cursor_bytes (in, (uint64_t)reader->opcode_base - 1);
  source_files_read (&reader->sources, table);
  return !in->overrun && reader->line_range;
}

static void
run_program (struct reader *reader)
{
  start_sequence (reader);
  while (cursor_left (&reader->in))
    {
      unsigned opcode = cursor_u8 (&reader->in);
      if (opcode >= reader->opcode_base)
        run_special (reader, opcode - reader->opcode_base);
      else
        run_standard (reader, opcode);
    }
}

/* Several units may describe the one copy of an inline function that the
   linker kept.  The first of them counts.  */
static void
join_sequences (struct reader *reader, struct line_table *table)
{
  uint64_t end = 0;
  VECTOR_SORT (&reader->sequences, start);
  VECTOR_RESERVE (&table->rows, reader->first_row);
  VECTOR_FOR_EACH (sequence, &reader->sequences)
    if (sequence->start >= end)
      {
        for (size_t i = 0; i < sequence->row_count; i++)
          append_row (table, 0,
                      reader->unsorted.rows.items[sequence->first_row + i]);
        end = sequence->end;
      }
}

void
dwarf_read_lines (struct dwarf *dwarf, struct image *image)
{
  CLEANUP (reader_deinit)
  struct reader reader = { .sources = { .dwarf = dwarf, .image = image } };
  struct cursor section = dwarf_section (dwarf, DEBUG_LINE);
  for (struct dwarf_unit table; dwarf_next_unit (&section, &table);)
    if (read_header (&reader, &table))
      run_program (&reader);
  join_sequences (&reader, &image->lines);
}
