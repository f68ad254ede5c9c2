#include "symbols/debug_info.h"

#include "base/sort.h"

enum
{
  /* About how many bytes of entries go with one of line tables.  */
  ENTRIES_PER_LINE_BYTE = 4
};

/* Give DESCRIBED the rows from FIRST that start before END.  Fail if none of
   them has a line.  */
static bool
take_rows (struct debug_function *described, const struct line_row *first,
           uint64_t end)
{
  const struct line_row *last = VECTOR_LAST (&described->unit->rows);
  const struct line_row *row = first;
  uint32_t file = NO_FILE;
  for (; row <= last && row->address < end; row++)
    if (row->line && row->file != file)
      {
        described->has_several_files |= file != NO_FILE;
        file = file == NO_FILE ? row->file : file;
      }
  described->lines = (struct function_lines){
    .rows = first, .row_count = (uint32_t)(row - first), .file = file
  };
  return file != NO_FILE;
}

/* Several units may describe the one copy of an inline function that the
   linker kept.  The first of them counts.  */
static void
share_out_rows (struct debug_info *info, struct debug_unit *unit, bool *taken)
{
  const struct image *image = info->image;
  const struct line_row *row = unit->rows.items, *end = row + unit->rows.count;
  for (uint64_t address = 0; end - row > 1;)
    {
      if (!row->line || row[1].address <= address)
        {
          row++;
          continue;
        }
      struct span span
          = image_span_at (image, max_u64 (address, row->address));
      address = span.end;
      if (!span.function || span.function->kind == FUNCTION_STUB)
        continue;
      struct debug_function described
          = { .index = (uint64_t)(span.function - image->functions.items),
              .unit = unit };
      if (!taken[described.index] && take_rows (&described, row, span.end))
        {
          taken[described.index] = true;
          VECTOR_PUSH (&info->functions, described);
          row += described.lines.row_count - 1;
        }
    }
}

static void
read_lines (struct debug_info *info)
{
  AUTO_VECTOR line_row_list scratch = { 0 };
  AUTO_FREE bool *taken = XCNEWVEC (bool, info->image->functions.count);
  /* Damaged units could all point to one large table.  */
  uint64_t budget = 2 * (uint64_t)info->file.line_tables.size;
  VECTOR_FOR_EACH (unit, &info->units)
    if (line_program_init (&unit->program, &info->file, &info->sources,
                           &unit->die)
        && cursor_left (&unit->program.opcodes) <= budget
        && (budget -= cursor_left (&unit->program.opcodes),
            line_program_run (&unit->program, &info->file, &scratch,
                              &unit->rows)))
      share_out_rows (info, unit, taken);
    else
      info->damaged_units++;
  VECTOR_SORT (&info->functions, index);
}

struct error *
debug_info_init (struct debug_info *info, const struct image *image,
                 bool reads_names)
{
  info->image = image;
  call_reader_init (&info->calls, &info->file, reads_names);
  struct error *err = dwarf_file_open (&info->file, image);
  if (err)
    return err;
  info->damaged_units = info->file.damaged_units;
  /* With split DWARF, the entries are in other files.  */
  info->size = max_u64 (info->file.entries_size,
                        ENTRIES_PER_LINE_BYTE * info->file.line_tables.size);
  VECTOR_FOR_EACH (die, &info->file.units)
    VECTOR_PUSH (&info->units, (struct debug_unit){ .die = *die });
  read_lines (info);
  return NULL;
}

void
debug_info_deinit (struct debug_info *info)
{
  debug_info_close (info);
  VECTOR_FOR_EACH (unit, &info->units)
    {
      line_program_deinit (&unit->program);
      free (unit->rows.items);
    }
  free (info->units.items);
  free (info->functions.items);
  call_reader_deinit (&info->calls);
  source_files_deinit (&info->sources);
}

void
debug_info_close (struct debug_info *info)
{
  dwarf_file_deinit (&info->file);
}

struct unit_search
{
  struct debug_info *info;
  const struct debug_unit *unit;
};

/* The entries of discarded functions start at 0, as a real one may.  */
static void
note_range (const struct unit_search *search, Dwarf_Die *die, uint64_t start,
            uint64_t end)
{
  struct debug_info *info = search->info;
  const struct function *function = image_function_at (info->image, start);
  if (!function || function->start != start
      || (!start && end != function->end))
    return;
  uint64_t index = (uint64_t)(function - info->image->functions.items);
  size_t rank = VECTOR_RANK (&info->functions, index, index);
  struct debug_function *found
      = rank ? &info->functions.items[rank - 1] : NULL;
  if (found && found->index == index && found->unit == search->unit
      && !found->die.addr)
    found->die = *die;
}

static void
note_entry (void *state, Dwarf_Die *die)
{
  const struct unit_search *search = state;
  const struct dwarf_file *file = &search->info->file;
  Dwarf_Addr base, low, high;
  for (ptrdiff_t next = 0;
       (next = dwarf_ranges (die, next, &base, &low, &high)) > 0;)
    note_range (search, die, dwarf_file_address (file, low),
                dwarf_file_address (file, high));
}

static void
search_further (struct debug_info *info, struct debug_unit *unit)
{
  Dwarf_Die root;
  bool is_thorough = unit->state == UNIT_SEARCHED;
  if (!dwarf_file_unit_root (&unit->die, &root))
    {
      unit->state = UNIT_MISSING;
      return;
    }
  dwarf_file_visit_functions (&root, is_thorough, note_entry,
                              &(struct unit_search){ info, unit });
  unit->state = is_thorough ? UNIT_SEARCHED_THOROUGHLY : UNIT_SEARCHED;
}

void
debug_info_read_calls (struct debug_info *info,
                       struct debug_function *function)
{
  struct debug_unit *unit = function->unit;
  if (function->has_read_calls)
    return;
  function->has_read_calls = true;
  while (!function->die.addr && unit->state < UNIT_SEARCHED_THOROUGHLY)
    search_further (info, unit);
  if (function->die.addr)
    call_reader_read (&info->calls, &unit->program.files, &function->die,
                      &info->image->functions.items[function->index],
                      &function->lines);
}
