#include "program/dwarf/line_program.h"

#include <limits.h>

#include "base/ascii.h"
#include "base/leb128.h"
#include "base/sort.h"

/* Open Watcom's linker gives the offset as a reference, which libdw refuses.
 */
static bool
unit_line_table (Dwarf_Die *unit, Dwarf_Off *offset)
{
  Dwarf_Attribute attribute;
  if (!dwarf_attr (unit, DW_AT_stmt_list, &attribute))
    return false;
  if (attribute.form == DW_FORM_ref_addr)
    attribute.form = DW_FORM_data4;
  return dwarf_formudata (&attribute, offset) == 0;
}

static bool
read_table (struct unit_files *files, Dwarf_Die *unit)
{
  Dwarf_Off offset, next;
  Dwarf_CU *found = NULL;
  Dwarf_Attribute attribute;
  if (!dwarf_hasform (dwarf_attr (unit, DW_AT_stmt_list, &attribute),
                      DW_FORM_ref_addr))
    return dwarf_getsrcfiles (unit, &files->table, &files->count) == 0;
  return (unit_line_table (unit, &offset)
          && dwarf_next_lines (dwarf_cu_getdwarf (unit->cu), offset, &next,
                               &found, &files->table, &files->count, NULL,
                               NULL)
                 == 0);
}

bool
unit_files_init (struct unit_files *files, struct map *paths, Dwarf_Die *unit)
{
  Dwarf_Attribute folder;
  *files = (struct unit_files){ .paths = paths };
  if (!read_table (files, unit))
    files->count = 0;
  files->folder
      = dwarf_formstring (dwarf_attr (unit, DW_AT_comp_dir, &folder));
  files->numbers = XCNEWVEC (uint32_t, files->count);

  /* Before DWARF 5 files count from 1, and libdw fills the gap so.  */
  const char *zeroth
      = files->count ? dwarf_filesrc (files->table, 0, NULL, NULL) : NULL;
  files->first = zeroth && strcmp (zeroth, "???") == 0;
  return files->count > 0;
}

void
unit_files_deinit (struct unit_files *files)
{
  free (files->numbers);
}

/* The program may have been built on Windows.  */
static bool
is_absolute (const char *path)
{
  return *path == '/' || *path == '\\' || (is_alpha (*path) && path[1] == ':');
}

/* libdw has put the compiler's folder before some of the relative names.  */
static bool
needs_folder (const char *path, const char *folder)
{
  return folder && *folder && !is_absolute (path)
         && !(has_prefix (path, folder) && path[strlen (folder)] == '/');
}

/* Remove each "." and doubled slash.  A ".." stays: what it leads to depends
   on symbolic links.  */
static void
simplify (char *path)
{
  char *out = path;
  for (const char *in = path; *in;)
    {
      bool starts_name = out == path || out[-1] == '/';
      if (starts_name && in[0] == '.' && in[1] == '/')
        in += 2;
      else if (starts_name && in[0] == '/' && in != path)
        in++;
      else
        *out++ = *in++;
    }
  *out = '\0';
}

/* Number the file INDEX, and return its number or NO_FILE.  */
static uint32_t
add_file (struct unit_files *files, size_t index)
{
  const char *name = dwarf_filesrc (files->table, index, NULL, NULL);
  if (!name || strnlen (name, PATH_MAX) == PATH_MAX)
    return NO_FILE;
  AUTO_FREE char *path = needs_folder (name, files->folder)
                             ? concat (files->folder, "/", name, NULL)
                             : xstrdup (name);
  simplify (path);
  if (!*path || strlen (path) >= PATH_MAX)
    return NO_FILE;
  files->numbers[index] = map_insert_text (files->paths, path)->number + 1;
  return files->numbers[index] - 1;
}

struct line_row
unit_files_row (struct unit_files *files, uint64_t index, uint64_t line)
{
  if (!line || line > INT32_MAX || index < files->first
      || index >= files->count)
    return (struct line_row){ 0 };
  uint32_t file = files->numbers[index] ? files->numbers[index] - 1
                                        : add_file (files, index);
  return file == NO_FILE ? (struct line_row){ 0 }
                         : (struct line_row){ 0, file, (uint32_t)line };
}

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
  return !in->overrun && program->line_range
         && program->opcode_base > DW_LNS_fixed_advance_pc;
}

bool
line_program_init (struct line_program *program, struct dwarf_file *file,
                   struct map *paths, Dwarf_Die *unit)
{
  Dwarf_Off offset;
  if (!unit_line_table (unit, &offset))
    return !dwarf_hasattr (unit, DW_AT_stmt_list);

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
  program->offset_size = offset_size;
  if (version >= 5)
    program->file_table = in;

  /* Before version 0.192 libdw runs the opcodes even to list the files, so it
     is shown a table that ends with its header.  */
  struct bytebuf table
      = { .data = (unsigned char *)in.data, .big_endian = in.big_endian };
  bytebuf_patch (&table, start - offset_size, opcodes.offset - start,
                 offset_size);
  bool has_files = unit_files_init (&program->files, paths, unit);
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

/* Skip a value in a table of folders or files.  */
static void
skip_value (struct cursor *in, uint64_t form, unsigned offset_size)
{
  if (form == DW_FORM_string)
    cursor_string (in);
  else if (form == DW_FORM_line_strp || form == DW_FORM_strp)
    cursor_bytes (in, offset_size);
  else if (form == DW_FORM_udata)
    cursor_uleb128 (in);
  else if (form == DW_FORM_data1)
    cursor_u8 (in);
  else if (form == DW_FORM_data2)
    cursor_u16 (in);
  else
    in->overrun = true;
}

/* Read a table of folders or files.  Set each item of DIGESTS, of which there
   are COUNT, to the MD5 of the entry with its index.  */
static void
read_entries (struct cursor *in, unsigned offset_size,
              const unsigned char **digests, size_t count)
{
  uint64_t types[UINT8_MAX], forms[UINT8_MAX];
  unsigned fields = cursor_u8 (in);
  for (unsigned i = 0; i < fields; i++)
    {
      types[i] = cursor_uleb128 (in);
      forms[i] = cursor_uleb128 (in);
    }
  uint64_t entries = cursor_uleb128 (in);
  for (uint64_t entry = 0; fields && entry < entries && !in->overrun; entry++)
    for (unsigned i = 0; i < fields; i++)
      if (types[i] == DW_LNCT_MD5 && forms[i] == DW_FORM_data16
          && entry < count)
        digests[entry] = cursor_bytes (in, MD5_SIZE);
      else
        skip_value (in, forms[i], offset_size);
}

/* libdw skips the digests.  The GNU assembler writes zeros for a missing one.
 */
void
line_program_add_digests (const struct line_program *program,
                          struct line_table *table)
{
  static const unsigned char missing[MD5_SIZE];
  const struct unit_files *files = &program->files;
  struct cursor in = program->file_table;
  AUTO_FREE const unsigned char **digests
      = XCNEWVEC (const unsigned char *, files->count);
  read_entries (&in, program->offset_size, NULL, 0);
  read_entries (&in, program->offset_size, digests, files->count);
  for (size_t i = 0; i < files->count; i++)
    if (files->numbers[i] && digests[i]
        && memcmp (digests[i], missing, MD5_SIZE) != 0)
      {
        struct source_digest digest = { .file = files->numbers[i] - 1 };
        memcpy (digest.md5, digests[i], MD5_SIZE);
        VECTOR_PUSH (&table->digests, digest);
      }
}

/* The rows for one stretch of code.  The last of them marks its end.  */
struct sequence
{
  uint64_t start, end;
  size_t first_row, row_count;
};

typedef VECTOR (struct sequence) sequence_list;

/* What an opcode that adds a row does first.  */
struct step
{
  uint32_t advance;
  uint32_t lines; /* Added modulo 2^32.  */
  bool adds_row;
};

struct machine
{
  const struct line_program *program;
  const struct dwarf_file *file;
  struct step steps[UINT8_MAX + 1];
  line_row_list *rows;
  sequence_list *sequences;
  size_t first_row;                /* Of the current sequence.  */
  bool is_disordered, is_unsorted; /* Within it, and among all sequences.  */
};

static void
list_steps (struct machine *machine)
{
  const struct line_program *program = machine->program;
  machine->steps[DW_LNS_copy].adds_row = true;
  for (unsigned i = 0; program->opcode_base + i <= UINT8_MAX; i++)
    machine->steps[program->opcode_base + i] = (struct step){
      program->instruction_size * (i / program->line_range),
      (uint32_t)(program->line_base + (int)(i % program->line_range)), true
    };
}

/* Keep only the current sequence's rows that change the line, and its end. */
static void
compact_rows (struct machine *machine)
{
  struct line_row *out = machine->rows->items + machine->first_row;
  struct line_row *last = VECTOR_LAST (machine->rows);
  struct line_row kept = { .line = UINT32_MAX, .file = NO_FILE };
  for (const struct line_row *in = out; in <= last; in++)
    {
      struct line_row row = *in;
      row.address = dwarf_file_address (machine->file, row.address);
      machine->is_disordered |= row.address < kept.address;
      *out = row;
      out += (row.line != kept.line) | (row.file != kept.file) | (in == last);
      kept = row;
    }
  machine->rows->count = (size_t)(out - machine->rows->items);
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
end_sequence (struct machine *machine)
{
  line_row_list *rows = machine->rows;
  compact_rows (machine);
  struct sequence sequence
      = { rows->items[machine->first_row].address, VECTOR_LAST (rows)->address,
          machine->first_row, rows->count - machine->first_row };
  if (!machine->is_disordered && is_linked (machine->file->image, &sequence))
    {
      machine->is_unsorted
          |= machine->sequences->count
             && sequence.start < VECTOR_LAST (machine->sequences)->end;
      VECTOR_PUSH (machine->sequences, sequence);
      machine->first_row = rows->count;
    }
  rows->count = machine->first_row;
  machine->is_disordered = false;
}

/* What the opcodes change.  It is apart from the machine, so that it can stay
   in the processor's registers.  */
struct state
{
  struct line_row now;
  struct line_row *next; /* The rows have room.  */
  uint64_t last_address;
  bool has_rows; /* In the current sequence.  */
};

/* Of several rows at one address, the last counts.  */
static inline void
add_row (struct state *state)
{
  state->next -= state->has_rows & (state->now.address == state->last_address);
  state->has_rows = true;
  *state->next++ = state->now;
  state->last_address = state->now.address;
}

static inline struct state
begin_sequence (const line_row_list *rows)
{
  return (struct state){ { 0, 1, 1 }, .next = rows->items + rows->count };
}

static inline void
run_extended (struct machine *machine, struct cursor *in, struct state *state)
{
  uint64_t size = cursor_uleb128 (in);
  struct cursor operands = *in;
  if (!cursor_bytes (in, size) || !size)
    return;
  unsigned opcode = cursor_u8 (&operands);
  if (opcode == DW_LNE_end_sequence)
    {
      state->now.file = state->now.line = 0;
      add_row (state);
      machine->rows->count = (size_t)(state->next - machine->rows->items);
      end_sequence (machine);
      *state = begin_sequence (machine->rows);
    }
  else if (opcode == DW_LNE_set_address && size > 1 && size <= 9)
    state->now.address = cursor_uint (&operands, (unsigned)size - 1);
}

static inline void
run_standard (struct machine *machine, unsigned opcode, struct cursor *in,
              struct state *state)
{
  struct line_row *now = &state->now;
  const struct line_program *program = machine->program;
  if (opcode == DW_LNS_advance_line)
    now->line += (uint32_t)cursor_leb128 (in, true);
  else if (opcode == 0)
    run_extended (machine, in, state);
  else if (opcode == DW_LNS_const_add_pc)
    now->address += machine->steps[UINT8_MAX].advance;
  else if (opcode == DW_LNS_set_file)
    now->file = (uint32_t)cursor_uleb128 (in);
  else if (opcode == DW_LNS_advance_pc)
    now->address += cursor_uleb128 (in) * program->instruction_size;
  else if (opcode == DW_LNS_fixed_advance_pc)
    now->address += cursor_u16 (in);
  else
    for (unsigned i = 0; i < program->operand_counts[opcode - 1]; i++)
      cursor_uleb128 (in);
}

static bool
run_opcodes (struct machine *machine)
{
  struct cursor in = machine->program->opcodes;
  struct state state = begin_sequence (machine->rows);
  while (cursor_left (&in))
    {
      unsigned opcode = cursor_u8 (&in);
      struct step step = machine->steps[opcode];
      state.now.address += step.advance;
      state.now.line += step.lines;
      if (step.adds_row)
        add_row (&state);
      else
        run_standard (machine, opcode, &in, &state);
    }
  return !in.overrun && !state.has_rows;
}

/* Of sequences that overlap, the first counts.  */
static void
sort_rows (line_row_list *rows, sequence_list *sequences)
{
  line_row_list sorted = { 0 };
  uint64_t end = 0;
  VECTOR_SORT (sequences, start);
  VECTOR_RESERVE (&sorted, rows->count);
  VECTOR_FOR_EACH (sequence, sequences)
    if (sequence->start >= end)
      {
        memcpy (sorted.items + sorted.count, rows->items + sequence->first_row,
                sequence->row_count * sizeof *rows->items);
        sorted.count += sequence->row_count;
        end = sequence->end;
      }
  free (rows->items);
  *rows = sorted;
}

bool
line_program_run (struct line_program *program, const struct dwarf_file *file,
                  line_row_list *rows)
{
  if (!cursor_left (&program->opcodes))
    return true;
  AUTO_VECTOR sequence_list sequences = { 0 };
  struct machine machine = {
    .program = program, .file = file, .rows = rows, .sequences = &sequences
  };
  list_steps (&machine);
  /* Each row takes at least a byte.  */
  VECTOR_RESERVE (rows, cursor_left (&program->opcodes));
  bool is_valid = run_opcodes (&machine);
  if (!is_valid)
    rows->count = 0;
  else if (machine.is_unsorted)
    sort_rows (rows, &sequences);
  VECTOR_FOR_EACH (row, rows)
    {
      struct line_row place
          = unit_files_row (&program->files, row->file, row->line);
      *row = (struct line_row){ row->address, place.file, place.line };
    }
  rows->capacity = rows->count;
  rows->items = xrealloc (rows->items, rows->count * sizeof *rows->items);
  return is_valid;
}
