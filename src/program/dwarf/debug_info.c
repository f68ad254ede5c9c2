/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "program/dwarf/debug_info.h"

#include "base/sort.h"

enum
{
  /* A unit's ranges are merged across gaps smaller than this.  */
  RANGE_GAP_LIMIT = 64
};

struct debug_unit
{
  Dwarf_Die die;
  span_list ranges;             /* They cover its code.  */
  struct line_program *program; /* NULL until its rows are read.  */
  line_row_list rows;
  bool is_damaged;

  struct map entries; /* A function's DWARF entry, by its address.  */
  enum
  {
    UNIT_UNSEARCHED,
    UNIT_SEARCHED, /* For functions, but not inside types and functions.  */
    UNIT_SEARCHED_THOROUGHLY,
    UNIT_MISSING /* Its .dwo file cannot be read.  */
  } state;
};

static void
read_rows (struct debug_info *info, struct debug_unit *unit)
{
  if (unit->program)
    return;
  struct line_program *program = unit->program
      = line_program_of (&info->file, &unit->die);
  unit->is_damaged = true;
  if (cursor_left (&program->opcodes) > info->opcode_budget)
    return;
  info->opcode_budget -= cursor_left (&program->opcodes);
  unit->is_damaged = !line_program_run (program, &unit->rows);
  arena_keep (info->results, unit->rows.items);
}

static void
add_range (span_list *ranges, uint64_t start, uint64_t end)
{
  if (ranges->count && start - VECTOR_LAST (ranges)->end < RANGE_GAP_LIMIT)
    VECTOR_LAST (ranges)->end = end;
  else
    VECTOR_PUSH (ranges, (struct span){ start, end, NULL });
}

/* Fail if UNIT's own entry does not say where all its code is.  In DWARF 2,
   GCC may declare only what is in the section .text.  */
static bool
read_declared_ranges (const struct dwarf_file *file, struct debug_unit *unit)
{
  Dwarf_Addr base, low, high;
  Dwarf_Half version;
  if (!dwarf_cu_die (unit->die.cu, &(Dwarf_Die){ 0 }, &version, NULL, NULL,
                     NULL, NULL, NULL)
      || version <= 2)
    return false;
  ptrdiff_t next = 0;
  while ((next = dwarf_ranges (&unit->die, next, &base, &low, &high)) > 0)
    if (low < high)
      add_range (&unit->ranges, dwarf_file_address (file, low),
                 dwarf_file_address (file, high));
  return next == 0 && unit->ranges.count;
}

static void
find_ranges (struct debug_info *info, struct debug_unit *unit)
{
  if (info->is_large && read_declared_ranges (&info->file, unit))
    return;
  unit->ranges.count = 0;
  read_rows (info, unit);
  info->file.damaged_units += unit->is_damaged;
  VECTOR_FOR_EACH (row, &unit->rows)
    if (row->line)
      add_range (&unit->ranges, row->address, row[1].address);
}

struct error *
debug_info_init (struct debug_info *info, const struct image *image,
                 enum line_detail detail, struct arena *results)
{
  struct error *err = dwarf_file_open (&info->file, image);
  if (err)
    return err;
  info->detail = detail;
  info->is_large = program_is_large (image, info->file.lines.tables.size);
  info->results = results;
  info->file.paths
      = arena_own_map (results, ARENA_NEW (results, struct map, 1));
  info->opcode_budget = 2 * (uint64_t)info->file.lines.tables.size;
  struct arena *scratch = &info->file.scratch;
  arena_own_map (scratch, &info->functions);
  arena_own_map (scratch, &info->callees);
  arena_own_map (scratch, &info->callees_by_entry);
  arena_own_map (scratch, &info->scopes);
  info->units = ARENA_NEW (scratch, struct debug_unit, info->file.units.count);
  for (size_t i = 0; i < info->file.units.count; i++)
    {
      struct debug_unit *unit = &info->units[i];
      unit->die = info->file.units.items[i];
      find_ranges (info, unit);
      arena_keep (scratch, unit->ranges.items);
      arena_own_map (scratch, &unit->entries);
    }
  return NULL;
}

struct unit_search
{
  struct dwarf_file *file;
  struct map *entries;
};

/* The entries of discarded functions start at 0, as a real one may.  */
static void
index_entry (void *state, Dwarf_Die *die)
{
  const struct unit_search *search = state;
  struct dwarf_file *file = search->file;
  Dwarf_Addr base, low, high;
  /* Most are declarations, and this test reads no attribute.  */
  if (!dwarf_hasattr (die, DW_AT_low_pc) && !dwarf_hasattr (die, DW_AT_ranges))
    return;
  for (ptrdiff_t next = 0;
       (next = dwarf_ranges (die, next, &base, &low, &high)) > 0;)
    {
      uint64_t start = dwarf_file_address (file, low);
      const struct function *function = image_function_at (file->image, start);
      if (!function || function->start != start
          || (!start && dwarf_file_address (file, high) != function->end))
        continue;
      struct map_entry *entry
          = map_insert (search->entries, &start, sizeof start);
      if (!entry->value)
        entry->value = ARENA_COPY (&file->scratch, Dwarf_Die, die);
    }
}

/* Return the entry of the function that starts at START, or NULL.  */
static Dwarf_Die *
find_entry (struct dwarf_file *file, struct debug_unit *unit, uint64_t start)
{
  const struct map_entry *entry;
  while (!(entry = map_find (&unit->entries, &start, sizeof start))
         && unit->state < UNIT_SEARCHED_THOROUGHLY)
    {
      Dwarf_Die root;
      if (!dwarf_file_unit_root (&unit->die, &root))
        unit->state = UNIT_MISSING;
      else
        dwarf_file_visit_functions (
            &root, ++unit->state == UNIT_SEARCHED_THOROUGHLY, index_entry,
            &(struct unit_search){ file, &unit->entries });
    }
  return entry ? entry->value : NULL;
}

/* Return FUNCTION's LINES with their inlined calls, which are read only once.
 */
static struct function_lines
with_calls (struct debug_info *info, struct debug_unit *unit,
            const struct function *function, struct function_lines lines)
{
  struct map_entry *cached = map_insert (&info->functions, &function->start,
                                         sizeof function->start);
  if (!cached->value)
    {
      Dwarf_Die *die = find_entry (&info->file, unit, function->start);
      if (die)
        inlined_calls_read (info, unit->program, die, function, &lines);
      cached->value
          = ARENA_COPY (&info->file.scratch, struct function_lines, &lines);
    }
  return *(struct function_lines *)cached->value;
}

/* Return UNIT's rows for FUNCTION, with the file of their first line or
   NO_FILE.  Set *MIXES_FILES if they have others.  */
static struct function_lines
find_rows (const struct debug_unit *unit, const struct function *function,
           bool *mixes_files)
{
  size_t first
      = max_u64 (VECTOR_RANK (&unit->rows, address, function->start), 1) - 1;
  size_t end = VECTOR_RANK (&unit->rows, address, function->end - 1);
  uint32_t file = NO_FILE;
  for (size_t i = first; i < end; i++)
    {
      const struct line_row *row = &unit->rows.items[i];
      if (row->line && file == NO_FILE)
        file = row->file;
      *mixes_files |= row->line && row->file != file;
    }
  return (struct function_lines){ .rows
                                  = end ? unit->rows.items + first : NULL,
                                  .row_count = (uint32_t)(end - first),
                                  .file = file };
}

/* One call of debug_info_read.  */
struct request
{
  struct debug_info *info;
  const span_list *spans;
  struct line_table *table;
  size_t damaged_units;
  bool lacks_split_unit;
};

/* Set *RESULT if UNIT has lines for FUNCTION.  */
static void
read_function (struct request *request, struct debug_unit *unit,
               const struct function *function, struct function_lines *result)
{
  struct debug_info *info = request->info;

  /* If all lines are in one file, the innermost is always the one shown.  But
     the cold part of a function may be nothing but inlined code.  */
  bool calls_matter
      = info->detail == DETAIL_FRAMES || strstr (function->name, ".cold");
  struct function_lines lines = find_rows (unit, function, &calls_matter);
  if (lines.file == NO_FILE)
    return;
  *result = lines;
  if (!calls_matter && info->detail == DETAIL_LINES)
    return;
  *result = with_calls (info, unit, function, lines);
  request->lacks_split_unit |= unit->state == UNIT_MISSING;

  /* DETAIL_CALLEES must not change the lines that are shown.  */
  if (!calls_matter)
    result->file = lines.file;
}

/* Several units may describe the one copy of an inline function that the
   linker kept.  The first of them counts.  */
static void
read_unit (struct request *request, struct debug_unit *unit)
{
  const span_list *spans = request->spans;
  struct line_table *table = request->table;
  bool is_used = false;
  VECTOR_FOR_EACH (range, &unit->ranges)
    for (size_t i = VECTOR_RANK (spans, end, range->start);
         i < spans->count && spans->items[i].start < range->end; i++)
      {
        const struct function *function = spans->items[i].function;
        if (!function || function->kind == FUNCTION_STUB)
          continue;
        struct function_lines *lines = line_table_function (table, function);
        if (lines->rows)
          continue;
        is_used = true;
        read_rows (request->info, unit);
        read_function (request, unit, function, lines);
      }
  if (!is_used)
    return;
  request->damaged_units += unit->is_damaged;
  line_program_add_digests (unit->program, table);
}

static void
warn_of_gaps (const struct request *request, text_list *warnings)
{
  const char *path = request->table->image->path;
  size_t damaged = request->damaged_units;
  if (request->info->file.lacks_supplement)
    text_list_add (
        warnings,
        "The file that dwz split from the debug information of %s is missing, "
        "so some source folders and inlined functions are unknown.",
        path);
  if (damaged)
    text_list_add (warnings,
                   "Some debug information of %s is damaged or cannot be read "
                   "(%zu unit%s); that code has no lines.",
                   path, damaged, plural (damaged));
  if (request->lacks_split_unit)
    text_list_add (warnings,
                   "Some .dwo files of %s are missing or of another build, so "
                   "it is not known what was inlined there.",
                   path);
}

void
debug_info_read (struct debug_info *info, const span_list *spans,
                 struct line_table *table, text_list *warnings)
{
  const struct image *image = info->file.image;
  struct request request
      = { info, spans, table, .damaged_units = info->file.damaged_units };
  table->image = image;
  table->functions = XCNEWVEC (struct function_lines, image->functions.count);
  table->inline_frames = info->detail == DETAIL_FRAMES;
  table->is_trimmed = info->is_large;
  for (size_t i = 0; i < info->file.units.count; i++)
    read_unit (&request, &info->units[i]);
  VECTOR_FOR_EACH (path, &info->file.paths->entries)
    VECTOR_PUSH (&table->files, (*path)->key);
  warn_of_gaps (&request, warnings);
}
