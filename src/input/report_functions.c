#include "input/report_functions.h"

#include <math.h>

#include "input/report_times.h"

enum
{
  /* Any more functions of one name are taken for the last of these.  */
  NAMESAKE_LIMIT = 64
};

struct listed_function
{
  uint64_t index;
  const struct row *entry; /* Its primary line, or NULL.  */
  bool has_flat_row;
  uint64_t flat_calls, entry_calls; /* Without the recursive ones.  */
  uint64_t recursive_calls;
  uint64_t arc_calls, self_arc_calls;
};

struct function_table
{
  struct recording *recording;
  struct name_table *names;
  struct listed_function *functions; /* By the number of the name.  */
  uint32_t *of_entries;              /* The number for each entry.  */
  timed_row_list timed;
};

static void
function_table_deinit (struct function_table *table)
{
  free (table->functions);
  free (table->of_entries);
  free (table->timed.items);
}

static struct name_key
first_key (const struct row_name *name)
{
  const char *text = name->text.start;
  return (struct name_key){ text, strnlen (text, range_length (name->text)),
                            0 };
}

static uint32_t
add_function (struct function_table *table, const struct name_key *key,
              uint64_t index)
{
  size_t known = table->names->names.count;
  uint32_t number = name_table_add (table->names, key);
  if (number == known)
    table->functions[number].index = index;
  return number;
}

/* Static functions may share a name, but not an index.  With gprof -l, each
   line of one function has an index of its own.  */
static uint32_t
function_by_index (struct function_table *table, const struct row_name *name)
{
  for (struct name_key key = first_key (name);; key.ordinal++)
    {
      uint32_t number = add_function (table, &key, name->index);
      if (name->is_source_line || key.ordinal == NAMESAKE_LIMIT
          || table->functions[number].index == name->index)
        return number;
    }
}

static bool
entry_agrees (const struct listed_function *function, const struct row *row)
{
  return function->entry && function->entry->calls == row->calls
         && fabs (function->entry->self - row->self) < row->self_rounding;
}

/* GNU's flat profile has no indexes.  Among functions of one name, a row goes
   to the one for which the call graph has the same figures.  */
static uint32_t
function_of_flat_row (struct function_table *table, const struct row *row)
{
  if (row->name.index || row->name.is_source_line)
    return function_by_index (table, &row->name);
  struct name_key key = first_key (&row->name);
  uint32_t number, spare = NO_NAME;
  for (; key.ordinal < NAMESAKE_LIMIT
         && (number = name_table_find (table->names, &key)) != NO_NAME;
       key.ordinal++)
    {
      const struct listed_function *function = &table->functions[number];
      if (function->has_flat_row)
        continue;
      if (entry_agrees (function, row))
        return number;
      spare = spare == NO_NAME ? number : spare;
    }
  return spare == NO_NAME ? add_function (table, &key, 0) : spare;
}

static void
add_entries (struct function_table *table, const row_list *entries)
{
  VECTOR_FOR_EACH (row, entries)
    {
      uint32_t number = function_by_index (table, &row->name);
      struct listed_function *function = &table->functions[number];
      function->entry = row;
      count_add (&function->entry_calls, row->calls);
      count_add (&function->recursive_calls, row->recursive_calls);
      table->of_entries[row - entries->items] = number;
    }
}

static void
add_arc (struct function_table *table, uint32_t caller, uint32_t callee,
         uint64_t calls)
{
  struct listed_function *function = &table->functions[callee];
  uint64_t from
      = caller == NO_NAME ? ARC_FROM_OUTSIDE : report_address (caller) + 1;
  count_add (&function->arc_calls, calls);
  count_add (&function->self_arc_calls, caller == callee ? calls : 0);
  if (calls)
    VECTOR_PUSH (&table->recording->arcs,
                 (struct arc){ from, report_address (callee), calls, 0 });
}

/* An arc is listed under both of its ends, unless one has no entry.  */
static void
add_arcs (struct function_table *table, const struct report_tables *tables)
{
  struct text_report *report = &table->recording->report;
  VECTOR_FOR_EACH (arc, &tables->callers)
    add_arc (table, function_by_index (table, &arc->other),
             table->of_entries[arc->entry], arc->calls);
  VECTOR_FOR_EACH (arc, &tables->callees)
    {
      uint32_t callee = function_by_index (table, &arc->other);
      if (table->functions[callee].entry)
        continue;
      add_arc (table, table->of_entries[arc->entry], callee, arc->calls);
      if (arc->other.has_entry && arc->calls && !report->cut)
        report->cut = xasprintf (
            "the report is cut short at line %zu, before the call graph's "
            "entry for %.60s",
            tables->graph_end, table->names->names.items[callee]->text);
    }
}

static void
add_flat_rows (struct function_table *table, const row_list *rows)
{
  VECTOR_FOR_EACH (row, rows)
    {
      uint32_t number = function_of_flat_row (table, row);
      table->functions[number].has_flat_row = true;
      count_add (&table->functions[number].flat_calls, row->calls);
      VECTOR_PUSH (&table->timed, (struct timed_row){ row, number });
    }
}

static void
add_times_of_entries (struct function_table *table, const row_list *entries)
{
  for (size_t i = 0; i < entries->count; i++)
    {
      uint32_t number = table->of_entries[i];
      if (!table->functions[number].has_flat_row)
        VECTOR_PUSH (&table->timed,
                     (struct timed_row){ &entries->items[i], number });
    }
}

static uint64_t
excess (uint64_t value, uint64_t other)
{
  return value - min_u64 (value, other);
}

/* Calls that no arc explains, as in a flat profile alone, have no caller.  */
static void
add_unexplained_calls (struct function_table *table)
{
  for (uint32_t number = 0; number < table->names->names.count; number++)
    {
      const struct listed_function *function = &table->functions[number];
      uint64_t stated = max_u64 (function->flat_calls, function->entry_calls)
                        + function->recursive_calls;
      add_arc (table, number, number,
               excess (function->recursive_calls, function->self_arc_calls));
      add_arc (table, NO_NAME, number, excess (stated, function->arc_calls));
    }
}

void
report_functions_record (const struct report_tables *tables, double rate,
                         struct recording *recording)
{
  size_t rows = tables->flat.count + tables->entries.count
                + tables->callers.count + tables->callees.count;
  CLEANUP (function_table_deinit)
  struct function_table table
      = { .recording = recording,
          .names = &recording->report.functions,
          .functions = XCNEWVEC (struct listed_function, rows),
          .of_entries = XCNEWVEC (uint32_t, tables->entries.count) };
  add_entries (&table, &tables->entries);
  add_arcs (&table, tables);
  add_flat_rows (&table, &tables->flat);
  add_times_of_entries (&table, &tables->entries);
  add_unexplained_calls (&table);
  report_times_record (tables, &table.timed, rate, recording);
}
