#include "symbols/line_program.h"

#include "base/leb128.h"
#include "base/sort.h"

/* Read a length in the 32-bit or the 64-bit format, and set *SIZE to that of
   the format's offsets.  */
static uint64_t
read_length (struct cursor *in, unsigned *size)
{
  uint64_t length = cursor_u32 (in);
  *size = length == UINT32_MAX ? 8 : 4;
  return *size == 8 ? cursor_u64 (in) : length;
}

static bool
read_parameters (struct line_program *program, struct cursor *in,
                 unsigned version)
{
  program->instruction_size = cursor_u8 (in);
  if (version >= 4)
    cursor_u8 (in); /* Operations in an instruction.  */
  cursor_u8 (in);   /* Whether rows start statements.  */
  program->line_base = (cursor_u8 (in) ^ 0x80) - 0x80;
  program->line_range = cursor_u8 (in);
  program->opcode_base = cursor_u8 (in);
  program->operand_counts
      = cursor_bytes (in, (uint64_t)program->opcode_base - 1);
  return !in->overrun && program->line_range;
}

bool
line_program_init (struct line_program *program, struct dwarf_file *file,
                   struct source_files *sources, Dwarf_Die *unit)
{
  Dwarf_Attribute attribute;
  Dwarf_Word offset;
  if (!dwarf_attr (unit, DW_AT_stmt_list, &attribute))
    return true;
  if (dwarf_formudata (&attribute, &offset) != 0)
    return false;

  struct cursor in = file->line_tables;
  unsigned offset_size;
  cursor_seek (&in, offset);
  uint64_t length = read_length (&in, &offset_size);
  size_t start = in.offset;
  if (!cursor_has_items (&in, length, 1))
    return false;
  in.size = start + length;
  unsigned version = cursor_u16 (&in);
  if (version >= 5)
    cursor_u16 (&in); /* The sizes of an address and a segment.  */
  uint64_t header_size = cursor_uint (&in, offset_size);
  struct cursor opcodes = in;
  if (!cursor_bytes (&opcodes, header_size)
      || !read_parameters (program, &in, version))
    return false;

  /* Before version 0.192 libdw runs the opcodes even to list the files, so it
     is shown a table that ends with its header.  */
  struct bytebuf table
      = { .data = (unsigned char *)in.data, .big_endian = in.big_endian };
  bytebuf_patch (&table, start - offset_size, opcodes.offset - start,
                 offset_size);
  bool has_files = unit_files_init (&program->files, sources, unit);
  bytebuf_patch (&table, start - offset_size, length, offset_size);
  if (has_files)
    program->opcodes = opcodes;
  return has_files || !cursor_left (&opcodes);
}

void
line_program_deinit (struct line_program *program)
{
  unit_files_deinit (&program->files);
}

/* The rows for one stretch of code.  The last of them marks its end.  */
struct sequence
{
  uint64_t start, end;
  size_t first_row, row_count;
};

typedef VECTOR (struct sequence) sequence_list;

struct registers
{
  uint64_t address, file, line;
};

struct machine
{
  struct line_program *program;
  const struct dwarf_file *file;
  line_row_list *rows;
  sequence_list *sequences;
  size_t first_row; /* Of the current sequence.  */
  bool is_disordered;
};

/* Of several rows at one address, the last counts.  */
static inline void
emit_row (struct machine *machine, struct registers now)
{
  line_row_list *rows = machine->rows;
  struct line_row row
      = unit_files_row (&machine->program->files, now.file, now.line);
  row.address = dwarf_file_address (machine->file, now.address);
  if (rows->count > machine->first_row)
    {
      machine->is_disordered |= row.address < VECTOR_LAST (rows)->address;
      rows->count -= row.address == VECTOR_LAST (rows)->address;
    }
  VECTOR_PUSH (rows, row);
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
end_sequence (struct machine *machine, uint64_t address)
{
  line_row_list *rows = machine->rows;
  emit_row (machine, (struct registers){ .address = address });
  struct sequence sequence
      = { rows->items[machine->first_row].address, VECTOR_LAST (rows)->address,
          machine->first_row, rows->count - machine->first_row };
  if (!machine->is_disordered && is_linked (machine->file->image, &sequence))
    {
      VECTOR_PUSH (machine->sequences, sequence);
      machine->first_row = rows->count;
    }
  rows->count = machine->first_row;
  machine->is_disordered = false;
}

static inline void
run_extended (struct machine *machine, struct cursor *in,
              struct registers *now)
{
  uint64_t size = cursor_uleb128 (in);
  struct cursor operands = *in;
  if (!cursor_bytes (in, size) || !size)
    return;
  unsigned opcode = cursor_u8 (&operands);
  if (opcode == DW_LNE_end_sequence)
    {
      end_sequence (machine, now->address);
      *now = (struct registers){ 0, 1, 1 };
    }
  else if (opcode == DW_LNE_set_address && size > 1 && size <= 9)
    now->address = cursor_uint (&operands, (unsigned)size - 1);
}

static inline void
run_standard (struct machine *machine, unsigned opcode, struct cursor *in,
              struct registers *now)
{
  const struct line_program *program = machine->program;
  switch (opcode)
    {
    case 0:
      run_extended (machine, in, now);
      break;
    case DW_LNS_copy:
      emit_row (machine, *now);
      break;
    case DW_LNS_advance_pc:
      now->address += cursor_uleb128 (in) * program->instruction_size;
      break;
    case DW_LNS_advance_line:
      now->line += cursor_leb128 (in, true);
      break;
    case DW_LNS_set_file:
      now->file = cursor_uleb128 (in);
      break;
    case DW_LNS_const_add_pc:
      now->address
          += (uint64_t)program->instruction_size
             * ((UINT8_MAX - program->opcode_base) / program->line_range);
      break;
    case DW_LNS_fixed_advance_pc:
      now->address += cursor_u16 (in);
      break;
    default:
      for (unsigned i = 0; i < program->operand_counts[opcode - 1]; i++)
        cursor_uleb128 (in);
    }
}

static bool
run_opcodes (struct machine *machine)
{
  const struct line_program *program = machine->program;
  struct cursor in = program->opcodes;
  struct registers now = { 0, 1, 1 };
  while (cursor_left (&in))
    {
      unsigned opcode = cursor_u8 (&in);
      if (opcode < program->opcode_base)
        {
          run_standard (machine, opcode, &in, &now);
          continue;
        }
      opcode -= program->opcode_base;
      now.address += (uint64_t)program->instruction_size
                     * (opcode / program->line_range);
      now.line += (uint64_t)(program->line_base
                             + (int)(opcode % program->line_range));
      emit_row (machine, now);
    }
  return !in.overrun && machine->rows->count == machine->first_row;
}

/* Append the rows of SEQUENCE that change the line.  ROWS has room.  */
static void
append_sequence (const line_row_list *all, const struct sequence *sequence,
                 line_row_list *rows)
{
  const struct line_row *row = all->items + sequence->first_row;
  size_t count = rows->count;
  if (count && VECTOR_LAST (rows)->address == row->address)
    count--;
  rows->items[count++] = *row;
  for (const struct line_row *end = row++ + sequence->row_count; row < end;
       row++)
    {
      rows->items[count] = *row;
      count += (row->line != row[-1].line) | (row->file != row[-1].file);
    }
  rows->count = count;
}

bool
line_program_run (struct line_program *program, const struct dwarf_file *file,
                  line_row_list *scratch, line_row_list *rows)
{
  AUTO_VECTOR sequence_list sequences = { 0 };
  struct machine machine = { program, file, scratch, &sequences, 0, false };
  scratch->count = 0;
  if (!run_opcodes (&machine))
    return false;

  uint64_t end = 0;
  VECTOR_SORT (&sequences, start);
  VECTOR_RESERVE (rows, scratch->count);
  VECTOR_FOR_EACH (sequence, &sequences)
    if (sequence->start >= end)
      {
        append_sequence (scratch, sequence, rows);
        end = sequence->end;
      }
  rows->capacity = rows->count;
  rows->items = xrealloc (rows->items, rows->count * sizeof *rows->items);
  return true;
}
