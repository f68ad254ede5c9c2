#include "cli/hot_functions.h"

#include <inttypes.h>

#include "cli/print.h"
#include "report/row_names.h"

enum
{
  /* Rows are added until they have this much of the total.  */
  PERCENT_SHOWN = 95,
  LEAST_ROWS = 5,
  MOST_ROWS = 15,
  MOST_FOLDED_ROWS = 8,
  MOST_UNKNOWN_ROWS = 2,

  /* Rather than cut names below these widths, a row is folded in two.  */
  NAME_WIDTH = 28,
  LINE_WIDTH = 24,
  CALLER_WIDTH = 18,
  GAP = 2,
  FOLD_INDENT = 8
};

/* The columns.  Those before NAME are figures.  */
enum
{
  SELF,
  SHARE,
  INCLUSIVE,
  RANGE,
  CALLS,
  NAME,
  LINE,
  CALLER,
  COLUMNS
};

struct row
{
  const struct table_function *function;
  const struct table_line *line;      /* Or NULL.  */
  const struct table_edge *main_call; /* Or NULL.  */
  char *cells[COLUMNS]; /* NULL where there is nothing to say.  */
};

struct screen
{
  const struct table *table;
  struct row rows[1 + MOST_ROWS]; /* The headings come first.  */
  size_t count;
  size_t widths[COLUMNS];
  bool is_folded; /* The line and the caller stand below the name.  */
  uint64_t shown; /* The rows' self values.  */
};

static void
screen_deinit (struct screen *screen)
{
  for (size_t i = 0; i < screen->count; i++)
    for (int column = 0; column < COLUMNS; column++)
      free (screen->rows[i].cells[column]);
}

static void
set_cell (struct row *row, int column, char *text)
{
  free (row->cells[column]);
  row->cells[column] = text;
}

static char *
format_value (const struct table *table, const char *mark, uint64_t value)
{
  AUTO_FREE char *number = table_format_value (table, value);
  return concat (mark, number, table->metric == METRIC_TIME ? " s" : "", NULL);
}

static void
fill_inclusive (const struct table *table,
                const struct table_function *function, char **cells)
{
  uint64_t spread = function->inclusive_max - function->inclusive_min;
  if (!table->has_inclusive
      || (function->is_outside_range && !function->inclusive_min))
    cells[INCLUSIVE] = xstrdup ("-");
  else if (function->is_outside_range)
    cells[INCLUSIVE] = format_value (table, ">=", function->inclusive_min);
  else
    cells[INCLUSIVE]
        = format_value (table, spread ? "~" : "", function->inclusive);
  if (!table->has_inclusive || function->is_outside_range
      || table_percent (table, spread) < WIDE_RANGE_PERCENT)
    return;
  AUTO_FREE char *least = table_format_value (table, function->inclusive_min);
  AUTO_FREE char *most = table_format_value (table, function->inclusive_max);
  cells[RANGE] = concat (least, "-", most, NULL);
}

static const struct table_line *
find_hottest_line (const struct table *table, uint32_t function)
{
  const struct table_line *best = NULL;
  VECTOR_FOR_EACH (line, &table->lines)
    if (line->function == function && (!best || line->self > best->self))
      best = line;
  return best;
}

/* Return the edge from another function that brings FUNCTION the most.  */
static const struct table_edge *
find_main_call (const struct table *table, uint32_t function)
{
  const struct table_edge *best = NULL;
  VECTOR_FOR_EACH (edge, &table->edges)
    if (edge->callee == function && edge->caller != function
        && (!best || edge->inclusive > best->inclusive))
      best = edge;
  return best;
}

static void
add_row (struct screen *screen, uint32_t number)
{
  const struct table *table = screen->table;
  const struct table_function *function = &table->functions.items[number];
  struct row *row = &screen->rows[screen->count++];
  *row = (struct row){ function,
                       find_hottest_line (table, number),
                       find_main_call (table, number),
                       { NULL } };
  row->cells[SELF]
      = function->self ? format_value (
            table, function->is_outside_range ? ">=" : "", function->self)
                       : xstrdup ("unknown");
  if (function->self)
    row->cells[SHARE]
        = xasprintf ("%.1f%%", table_percent (table, function->self));
  fill_inclusive (table, function, row->cells);
  row->cells[CALLS]
      = function->calls ? xasprintf ("%s%" PRIu64,
                                     function->has_uncounted_calls ? ">=" : "",
                                     function->calls)
                        : xstrdup ("-");
  screen->shown += function->self;
}

/* A function that was not sampled may be the hottest of all.  */
static void
add_rows (struct screen *screen, size_t limit)
{
  const struct table *table = screen->table;
  const struct table_function *functions = table->functions.items;
  uint32_t unknown[MOST_UNKNOWN_ROWS], unknown_count = 0;
  for (uint32_t i = 0; i < table->functions.count; i++)
    if (functions[i].is_outside_range && !functions[i].self
        && unknown_count < MOST_UNKNOWN_ROWS)
      unknown[unknown_count++] = i;
  for (uint32_t i = 0;
       i + unknown_count < limit && screen->shown < table->total
       && ((i < LEAST_ROWS
            && functions[i].self >= table_sample_size (table) / 2)
           || table_percent (table, screen->shown) < PERCENT_SHOWN);
       i++)
    add_row (screen, i);
  for (uint32_t i = 0; i < unknown_count; i++)
    add_row (screen, unknown[i]);
}

/* Even with --short-names, only the full name tells overloads apart.  */
static void
fill_names (struct screen *screen, size_t width)
{
  CLEANUP (row_names_deinit) fitted_name_list names = { 0 };
  for (size_t i = 1; i < screen->count; i++)
    {
      const struct table_function *function = screen->rows[i].function;
      const char *name
          = has_prefix (function->symbol, "_Z")
                ? name_cache_name (function->names, function->symbol, 0)
                : function_name (function);
      VECTOR_PUSH (&names, (struct fitted_name){
                               name, function->qualifying_file, NULL });
    }
  row_names_fit (&names, width);
  for (size_t i = 1; i < screen->count; i++)
    set_cell (&screen->rows[i], NAME, xstrdup (names.items[i - 1].text));
}

static char *
format_line (const struct table_line *line, size_t width)
{
  AUTO_FREE char *number = xasprintf (":%" PRIu32, line->line);
  char *file = cut_to_width (lbasename (line->file), width - strlen (number));
  return reconcat (file, file, number, NULL);
}

static char *
format_caller (const struct table *table, const struct table_edge *call,
               size_t width)
{
  const char *mark = call->kind == EDGE_INFERRED ? "?" : "";
  char *name = short_name_within (
      function_name (&table->functions.items[call->caller]),
      width - strlen (mark));
  return reconcat (name, name, mark, NULL);
}

/* Fit COLUMN's cells to WIDTH, and return what they take with their gap.  A
   column without cells loses its heading.  */
static size_t
fit_column (struct screen *screen, int column, size_t width)
{
  size_t taken = 0;
  if (column == NAME)
    fill_names (screen, width);
  for (size_t i = screen->count; i-- > 0;)
    {
      struct row *row = &screen->rows[i];
      if (column == CALLER && row->main_call)
        set_cell (row, column,
                  format_caller (screen->table, row->main_call, width));
      if (column == LINE && row->line)
        set_cell (row, column, format_line (row->line, width));
      if (row->cells[column] && (i > 0 || taken))
        taken = max_u64 (taken, display_width (row->cells[column]));
    }
  screen->widths[column] = taken;
  return taken ? taken + GAP : 0;
}

/* Fill the zeroed SCREEN.  Return false if it would be too narrow unfolded. */
static bool
lay_out (struct screen *screen, size_t width)
{
  static const char *const headings[COLUMNS]
      = { "Self",  "Share",    "Inclusive",    "Range",
          "Calls", "Function", "Hottest line", "Main caller" };
  for (int column = 0; column < COLUMNS; column++)
    screen->rows[0].cells[column] = xstrdup (headings[column]);
  screen->count = 1;
  add_rows (screen, screen->is_folded ? MOST_FOLDED_ROWS : MOST_ROWS);
  size_t used = 0;
  for (int column = 0; column < NAME; column++)
    used += fit_column (screen, column, width);
  if (screen->is_folded)
    {
      size_t line = fit_column (screen, LINE, width / 3);
      fit_column (screen, NAME, width - min_u64 (used, width));
      fit_column (screen, CALLER,
                  width - line - FOLD_INDENT - strlen ("at from "));
      return true;
    }
  used += fit_column (screen, LINE, LINE_WIDTH);
  size_t name = fit_column (screen, NAME, width),
         caller = fit_column (screen, CALLER, width),
         room = width + GAP - min_u64 (used, width);
  if (name + caller <= room)
    return true;
  if (min_u64 (name, NAME_WIDTH) + min_u64 (caller, CALLER_WIDTH) > room)
    return false;
  size_t share = min_u64 (caller, max_u64 (room * 2 / 5, CALLER_WIDTH));
  room -= fit_column (screen, NAME, room - share - GAP);
  if (caller)
    fit_column (screen, CALLER, room - GAP);
  return true;
}

static void
print_row (const struct screen *screen, const struct row *row)
{
  size_t blanks = 0;
  for (int column = 0; column < (screen->is_folded ? LINE : COLUMNS); column++)
    if (screen->widths[column])
      {
        const char *text = row->cells[column] ? row->cells[column] : "";
        size_t padding = screen->widths[column] - display_width (text);
        blanks += column < NAME ? padding : 0;
        if (*text)
          printf ("%*s%s", (int)blanks, "", text);
        blanks = (*text ? 0 : blanks) + (column < NAME ? 0 : padding) + GAP;
      }
  putchar ('\n');
  const char *line = row->cells[LINE], *caller = row->cells[CALLER];
  if (screen->is_folded && row != screen->rows && (line || caller))
    printf ("%*s%s%s%s%s%s\n", FOLD_INDENT, "", line ? "at " : "",
            line ? line : "", line && caller ? ", " : "",
            caller ? "from " : "", caller ? caller : "");
}

static bool
has_mark (const struct screen *screen, int column, char mark)
{
  for (size_t i = 1; i < screen->count; i++)
    if (screen->rows[i].cells[column]
        && strchr (screen->rows[i].cells[column], mark))
      return true;
  return false;
}

static void
print_footer (const struct screen *screen)
{
  const struct table *table = screen->table;
  CLEANUP (text_list_deinit) text_list parts = { 0 };
  size_t others = 0;
  VECTOR_FOR_EACH (function, &table->functions)
    others += function->self > 0;
  for (size_t i = 1; i < screen->count; i++)
    others -= screen->rows[i].cells[SHARE] != NULL;
  if (others)
    text_list_add (&parts, "%.1f%% is in %zu more function%s.",
                   table_percent (table, table->total - screen->shown), others,
                   plural (others));
  if (has_mark (screen, INCLUSIVE, '~'))
    text_list_add (&parts, "~ is an estimate.");
  if (has_mark (screen, CALLER, '?'))
    text_list_add (&parts, "? is an inferred caller.");
  AUTO_FREE char *text = text_list_join (&parts, " ");
  print_paragraph (text);
}

void
hot_functions_print (const struct table *table, size_t width)
{
  if (!table->total)
    return;
  CLEANUP (screen_deinit) struct screen screen = { .table = table };
  if (!lay_out (&screen, width))
    {
      screen_deinit (&screen);
      screen = (struct screen){ .table = table, .is_folded = true };
      lay_out (&screen, width);
    }
  for (size_t i = 0; i < screen.count; i++)
    print_row (&screen, &screen.rows[i]);
  print_footer (&screen);
}
