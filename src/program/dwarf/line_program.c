/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "program/dwarf/line_program.h"

#include <limits.h>

#include "base/ascii.h"
#include "base/leb128.h"
#include "base/path.h"
#include "base/sort.h"

/* An entry in a table of folders or files.  */
struct listed_file
{
  const char *name, *folder; /* Either may be NULL.  */
  const unsigned char *md5;
  bool is_numbered; /* Only once it is asked for.  */
  uint32_t number;  /* In the paths, or NO_FILE.  */
};

/* The program may have been built on Windows.  */
static bool
is_absolute (const char *path)
{
  return *path == '/' || *path == '\\' || (is_alpha (*path) && path[1] == ':');
}

/* Put FOLDER, which may be NULL, before PATH if that is relative.  */
static char *
place_in (const char *folder, char *path)
{
  return folder && *folder && !is_absolute (path)
             ? reconcat (path, folder, "/", path, NULL)
             : path;
}

/* Return FILE's number in the paths, or NO_FILE.  */
static uint32_t
number_file (const struct line_program *program,
             const struct listed_file *file)
{
  const char *home = program->folder;
  if (!file->name || strnlen (file->name, PATH_MAX) == PATH_MAX)
    return NO_FILE;
  AUTO_FREE char *path = place_in (file->folder, xstrdup (file->name));
  /* The compiler's folder may be relative too, and be there already.  */
  if (home && !path_is_inside (path, home))
    path = place_in (home, path);
  AUTO_FREE char *plain
      = strlen (path) < PATH_MAX ? path_normalise (path, DOT_DOT_KEPT) : NULL;
  return plain ? map_insert_text (program->file->paths, plain)->number
               : NO_FILE;
}

struct line_row
line_program_row (struct line_program *program, uint64_t index, uint64_t line)
{
  if (!line || line > INT32_MAX || index >= program->files.count)
    return (struct line_row){ 0 };
  struct listed_file *file = &program->files.items[index];
  if (!file->is_numbered)
    file->number = number_file (program, file);
  file->is_numbered = true;
  return file->number == NO_FILE
             ? (struct line_row){ 0 }
             : (struct line_row){ 0, file->number, (uint32_t)line };
}

/* The GNU assembler writes zeros for a missing digest.  */
void
line_program_add_digests (const struct line_program *program,
                          struct line_table *table)
{
  static const unsigned char missing[MD5_SIZE];
  VECTOR_FOR_EACH (file, &program->files)
    if (file->is_numbered && file->number != NO_FILE && file->md5
        && memcmp (file->md5, missing, MD5_SIZE) != 0)
      {
        struct source_digest digest = { .file = file->number };
        memcpy (digest.md5, file->md5, MD5_SIZE);
        VECTOR_PUSH (&table->digests, digest);
      }
}

/* The header.  */

struct header
{
  struct line_sections sections;
  struct cursor in;
  unsigned offset_size;
  const file_list *folders;
};

static const char *
read_folder (const file_list *folders, uint64_t index, struct cursor *in)
{
  in->overrun |= index >= folders->count;
  return in->overrun ? NULL : folders->items[index].name;
}

/* Before DWARF 5, a file's NAME is followed by its folder, date and size.  */
static void
read_old_file (struct line_program *program, const char *name,
               struct cursor *in)
{
  const char *folder
      = read_folder (&program->folders, cursor_uleb128 (in), in);
  VECTOR_PUSH (&program->files,
               (struct listed_file){ .name = name, .folder = folder });
  cursor_uleb128 (in);
  cursor_uleb128 (in);
}

/* Folder 0 is the compiler's, and files count from 1.  */
static void
read_old_lists (struct line_program *program, struct cursor *in)
{
  VECTOR_PUSH (&program->folders,
               (struct listed_file){ .name = program->folder });
  VECTOR_PUSH (&program->files, (struct listed_file){ 0 });
  for (const char *name; *(name = cursor_string (in));)
    VECTOR_PUSH (&program->folders, (struct listed_file){ .name = name });
  for (const char *name; *(name = cursor_string (in));)
    read_old_file (program, name, in);
}

static const char *
read_text (struct header *header, uint64_t form)
{
  if (form == DW_FORM_string)
    return cursor_string (&header->in);
  struct cursor strings = form == DW_FORM_strp ? header->sections.strings
                                               : header->sections.line_strings;
  cursor_seek (&strings, cursor_uint (&header->in, header->offset_size));
  const char *text = cursor_string (&strings);
  header->in.overrun |= strings.overrun;
  return text;
}

/* Read a field of this TYPE and FORM into ENTRY, or skip it.  */
static void
read_field (struct header *header, uint64_t type, uint64_t form,
            struct listed_file *entry)
{
  struct cursor *in = &header->in;
  struct listed_file value = { 0 };
  uint64_t number = 0;
  if (form == DW_FORM_string || form == DW_FORM_line_strp
      || form == DW_FORM_strp)
    value.name = read_text (header, form);
  else if (form == DW_FORM_udata)
    number = cursor_uleb128 (in);
  else if (form == DW_FORM_data1 || form == DW_FORM_data2)
    number = cursor_uint (in, form == DW_FORM_data1 ? 1 : 2);
  else if (form == DW_FORM_data4 || form == DW_FORM_data8)
    number = cursor_uint (in, form == DW_FORM_data4 ? 4 : 8);
  else if (form == DW_FORM_data16)
    value.md5 = cursor_bytes (in, MD5_SIZE);
  else
    cursor_bytes (in,
                  form == DW_FORM_block ? cursor_uleb128 (in) : UINT64_MAX);

  if (type == DW_LNCT_path)
    entry->name = value.name;
  else if (type == DW_LNCT_directory_index)
    entry->folder = read_folder (header->folders, number, in);
  else if (type == DW_LNCT_MD5)
    entry->md5 = value.md5;
}

/* DWARF 5 gives the type and form of each field, and then the entries.  */
static void
read_list (struct header *header, file_list *list)
{
  struct cursor *in = &header->in;
  uint64_t types[UINT8_MAX], forms[UINT8_MAX];
  size_t size = cursor_u8 (in);
  for (size_t i = 0; i < size; i++)
    {
      types[i] = cursor_uleb128 (in);
      forms[i] = cursor_uleb128 (in);
    }
  for (uint64_t left = cursor_uleb128 (in); size && left && !in->overrun;
       left--)
    {
      struct listed_file entry = { 0 };
      for (size_t i = 0; i < size; i++)
        read_field (header, types[i], forms[i], &entry);
      VECTOR_PUSH (list, entry);
    }
}

static void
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
}

/* Read the table that starts at HEADER's cursor.  */
static bool
read_header (struct header *header, struct line_program *program)
{
  struct cursor *in = &header->in;
  uint64_t length = cursor_u32 (in);
  header->offset_size = length == UINT32_MAX ? 8 : 4;
  if (length == UINT32_MAX)
    length = cursor_u64 (in);
  if (!cursor_has_items (in, length, 1))
    return false;
  in->size = in->offset + length;
  unsigned version = cursor_u16 (in);
  if (version >= 5)
    cursor_u16 (in); /* The sizes of an address and a segment.  */
  uint64_t header_size = cursor_uint (in, header->offset_size);
  program->opcodes = *in;
  if (version < 2 || version > 5
      || !cursor_bytes (&program->opcodes, header_size))
    return false;
  in->size = program->opcodes.offset;
  read_parameters (program, in, version);
  if (version < 5)
    read_old_lists (program, in);
  else
    {
      read_list (header, &program->folders);
      read_list (header, &program->files);
    }
  /* dwz writes a table that only lists files, with no standard opcodes.  */
  return !cursor_left (&program->opcodes)
         || (!in->overrun && program->line_range
             && program->opcode_base > DW_LNS_fixed_advance_pc);
}

/* Return where UNIT's table starts, or UINT64_MAX if that cannot be read.
   Open Watcom's linker gives it as a reference, and not as a number.  */
static uint64_t
table_offset (Dwarf_Die *unit)
{
  Dwarf_Attribute attribute;
  Dwarf_Word offset;
  if (!dwarf_attr (unit, DW_AT_stmt_list, &attribute))
    return UINT64_MAX;
  if (attribute.form == DW_FORM_ref_addr)
    attribute.form = DW_FORM_data4;
  return dwarf_formudata (&attribute, &offset) == 0 ? offset : UINT64_MAX;
}

static void
release_program (void *object)
{
  struct line_program *program = object;
  free (program->folders.items);
  free (program->files.items);
  free (program);
}

struct line_program *
line_program_of (struct dwarf_file *file, Dwarf_Die *unit)
{
  Dwarf *dwarf = dwarf_cu_getdwarf (unit->cu);
  bool has_table = dwarf_hasattr (unit, DW_AT_stmt_list);
  const uint64_t place[]
      = { table_offset (unit), (uintptr_t)dwarf, has_table };
  struct map_entry *known = map_insert (&file->programs, place, sizeof place);
  if (known->value)
    return known->value;

  struct line_program *program = known->value = arena_own (
      &file->scratch, XCNEW (struct line_program), release_program);
  struct header header
      = { .sections
          = dwarf == file->dwarf ? file->lines : dwarf_line_sections (dwarf),
          .folders = &program->folders };
  program->file = file;
  program->folder = dwarf_formstring (
      dwarf_attr (unit, DW_AT_comp_dir, &(Dwarf_Attribute){ 0 }));
  header.in = header.sections.tables;
  cursor_seek (&header.in, place[0]);
  program->is_damaged = has_table && !read_header (&header, program);
  if (program->is_damaged)
    program->files.count = program->opcodes.size = program->opcodes.offset = 0;
  return program;
}

/* The opcodes.  */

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
  struct line_program *program;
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
      row.address = dwarf_file_address (machine->program->file, row.address);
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
  if (!machine->is_disordered
      && is_linked (machine->program->file->image, &sequence))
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
  /* Open Watcom's compilers list their files only in this way.  */
  else if (opcode == DW_LNE_define_file)
    read_old_file (machine->program, cursor_string (&operands), &operands);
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
line_program_run (struct line_program *program, line_row_list *rows)
{
  if (!cursor_left (&program->opcodes))
    return !program->is_damaged;
  AUTO_VECTOR sequence_list sequences = { 0 };
  struct machine machine
      = { .program = program, .rows = rows, .sequences = &sequences };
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
      struct line_row place = line_program_row (program, row->file, row->line);
      *row = (struct line_row){ row->address, place.file, place.line };
    }
  rows->capacity = rows->count;
  rows->items = xrealloc (rows->items, rows->count * sizeof *rows->items);
  return is_valid;
}
