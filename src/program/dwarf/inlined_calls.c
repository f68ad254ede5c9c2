/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads which calls were inlined into a function.  */

#include "program/dwarf/debug_info.h"

#include <inttypes.h>

#include "base/sort.h"

enum
{
  FUNCTION_SIZE_LIMIT = 1 << 24,
  TYPE_STEP_LIMIT = 8
};

/* The calls are found from the outside in, and each marks its bytes of the
   function, so that the innermost mark remains.  */
struct marking
{
  struct debug_info *info;
  struct line_program *program;
  const struct function *function;
  struct function_lines *lines;
  VECTOR (const struct inlined_call *) calls; /* The first is NULL.  */
  uint32_t *marks; /* For each byte, an index into CALLS.  */
  uint64_t budget; /* Damaged ranges could each cover the function.  */
};

static uint64_t
number_in (Dwarf_Attribute *attribute)
{
  Dwarf_Word number;
  return dwarf_formudata (attribute, &number) == 0 ? number : UINT64_MAX;
}

/* After link-time optimisation or dwz, the attribute may be in another unit
   than HOME, and then it counts that unit's files.  */
static struct line_row
definition_of (const struct marking *marking, Dwarf_Die *function,
               const Dwarf_CU *home)
{
  Dwarf_Attribute file, line;
  Dwarf_Die unit;
  if (!die_attribute (function, DW_AT_decl_file, &file))
    return (struct line_row){ 0 };
  struct line_program *program = marking->program;
  if (file.cu != home)
    {
      if (!dwarf_cu_die (file.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL))
        return (struct line_row){ 0 };
      program = line_program_of (&marking->info->file, &unit);
    }
  return line_program_row (
      program, number_in (&file),
      number_in (die_attribute (function, DW_AT_decl_line, &line)));
}

static bool
follow (Dwarf_Die *die, unsigned name)
{
  Dwarf_Attribute attribute;
  return die_referred_to (die_attribute (die, name, &attribute), die);
}

/* GCC gives a lambda no place, but its object's type has one.  */
static struct line_row
lambda_definition (const struct marking *marking, Dwarf_Die die,
                   const Dwarf_CU *home)
{
  struct line_row definition = definition_of (marking, &die, home);
  if (definition.line || !follow (&die, DW_AT_object_pointer))
    return definition;
  for (int steps = 0; !definition.line && steps < TYPE_STEP_LIMIT
                      && follow (&die, DW_AT_type);
       steps++)
    definition = definition_of (marking, &die, home);
  return definition;
}

static struct inlined_function *
read_callee (const struct marking *marking, Dwarf_Die *die,
             const Dwarf_CU *home)
{
  struct debug_info *info = marking->info;
  AUTO_FREE char *scoped = scoped_name (info, die);
  const char *name = scoped ? scoped : "<inlined>";
  struct line_row definition = strstr (name, "operator()")
                                   ? lambda_definition (marking, *die, home)
                                   : definition_of (marking, die, home);
  const char *path
      = definition.line ? info->file.paths->entries.items[definition.file]->key
                        : "";

  /* Each unit describes a function anew, and may spell its folder differently.
   */
  AUTO_FREE char *key = xasprintf ("%s [%s:%" PRIu32 "]", name,
                                   lbasename (path), definition.line);
  struct map_entry *known = map_insert_text (&info->callees, key);
  if (!known->value)
    {
      struct inlined_function callee
          = { arena_keep (info->results, xstrdup (name)), definition,
              known->number };
      known->value
          = ARENA_COPY (info->results, struct inlined_function, &callee);
    }
  return known->value;
}

static const struct inlined_function *
callee_of (const struct marking *marking, Dwarf_Die *call)
{
  Dwarf_Attribute attribute;
  Dwarf_Die origin;
  if (!die_referred_to (dwarf_attr (call, DW_AT_abstract_origin, &attribute),
                        &origin))
    origin = *call;
  struct map_entry *known = map_insert (&marking->info->callees_by_entry,
                                        &origin.addr, sizeof origin.addr);
  if (!known->value)
    known->value = read_callee (marking, &origin, call->cu);
  return known->value;
}

static bool
has_other_file (const struct function_lines *lines, uint64_t low,
                uint64_t high)
{
  size_t rank
      = rank_by_key (lines->rows, lines->row_count, sizeof *lines->rows,
                     offsetof (struct line_row, address), low);
  for (size_t i = rank ? rank - 1 : 0;
       i < lines->row_count && lines->rows[i].address < high; i++)
    if (lines->rows[i].line && lines->rows[i].file != lines->file)
      return true;
  return false;
}

/* Mark the function's bytes from LOW up to HIGH.  Return whether the calls
   nested there are needed.  */
static bool
mark_range (struct marking *marking, uint64_t low, uint64_t high)
{
  const struct function *function = marking->function;
  low = max_u64 (low, function->start);
  high = min_u64 (high, function->end);
  marking->budget -= min_u64 (marking->budget, low < high ? high - low : 1);
  for (uint64_t at = low; at < high; at++)
    marking->marks[at - function->start] = (uint32_t)marking->calls.count;
  return low < high
         && (marking->info->detail != DETAIL_LINES
             || has_other_file (marking->lines, low, high));
}

/* Mark the code of DIE as that of the call that is added next.  */
static bool
mark_ranges (struct marking *marking, Dwarf_Die *die)
{
  const struct dwarf_file *file = &marking->info->file;
  Dwarf_Addr base, low, high;
  bool is_wanted = false;
  for (ptrdiff_t next = 0;
       marking->budget
       && (next = dwarf_ranges (die, next, &base, &low, &high)) > 0;)
    is_wanted |= mark_range (marking, dwarf_file_address (file, low),
                             dwarf_file_address (file, high));
  return is_wanted;
}

static const struct inlined_call *
add_call (struct marking *marking, Dwarf_Die *die,
          const struct inlined_call *outer)
{
  struct debug_info *info = marking->info;
  Dwarf_Attribute file, line;
  struct inlined_call call = {
    info->detail != DETAIL_LINES ? callee_of (marking, die) : NULL, outer,
    line_program_row (marking->program,
                      number_in (dwarf_attr (die, DW_AT_call_file, &file)),
                      number_in (dwarf_attr (die, DW_AT_call_line, &line)))
  };
  return VECTOR_PUSH (&marking->calls,
                      ARENA_COPY (info->results, struct inlined_call, &call));
}

static void
mark_calls (struct marking *marking, Dwarf_Die *function)
{
  const struct inlined_call *call_at_depth[DIE_DEPTH_LIMIT + 1];
  struct die_walk walk = { *function, 0 };
  call_at_depth[0] = NULL;
  for (bool enter = true; die_walk_next (&walk, enter);)
    {
      const struct inlined_call *call = call_at_depth[walk.depth - 1];
      int tag = dwarf_tag (&walk.die);
      enter = tag == DW_TAG_lexical_block || tag == DW_TAG_try_block
              || tag == DW_TAG_catch_block;
      if (tag == DW_TAG_inlined_subroutine)
        {
          enter = mark_ranges (marking, &walk.die);
          call = add_call (marking, &walk.die, call);
        }
      call_at_depth[walk.depth] = call;
    }
}

/* Return the file that has some of the function's own lines: that of its
   definition, or else that of the first.  */
static uint32_t
own_file (const struct function *function, const struct function_lines *lines)
{
  struct line_walk walk
      = { .lines = lines, .next = function->start, .end = function->end };
  const struct line_row *first = NULL;
  while (line_walk_next (&walk))
    {
      const struct line_row *row = line_chain_outermost (walk.chain);
      if (row && row->file == lines->file)
        return lines->file;
      first = first ? first : row;
    }
  return first ? first->file : lines->file;
}

static void
list_calls (const struct marking *marking)
{
  const struct function *function = marking->function;
  struct function_lines *lines = marking->lines;
  AUTO_VECTOR VECTOR (struct call_row) rows = { 0 };
  const uint32_t *marks = marking->marks;
  uint32_t last = 0;
  for (uint64_t i = 0; i < function->end - function->start; i++)
    if (marks[i] != last)
      {
        last = marks[i];
        VECTOR_PUSH (&rows, (struct call_row){ function->start + i,
                                               marking->calls.items[last] });
      }
  lines->call_count = (uint32_t)rows.count;
  if (rows.count)
    lines->calls
        = arena_keep (marking->info->results,
                      XDUPVEC (struct call_row, rows.items, rows.count));
  lines->file = own_file (function, lines);
}

void
inlined_calls_read (struct debug_info *info, struct line_program *program,
                    Dwarf_Die *die, const struct function *function,
                    struct function_lines *lines)
{
  uint64_t size = function->end - function->start;
  if (size > FUNCTION_SIZE_LIMIT)
    return;
  struct marking marking = { info,
                             program,
                             function,
                             lines,
                             .marks = XCNEWVEC (uint32_t, size),
                             .budget = (size + 1024) * DIE_DEPTH_LIMIT };
  struct line_row definition = definition_of (&marking, die, die->cu);
  if (definition.line)
    lines->file = definition.file;
  VECTOR_PUSH (&marking.calls, NULL);
  mark_calls (&marking, die);
  list_calls (&marking);
  free (marking.marks);
  free (marking.calls.items);
}
