/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/summary.h"

#include <inttypes.h>

#include "cli/print.h"
#include "report/row_names.h"

enum
{
  /* Rows are added until they have this much of the total.  */
  PERCENT_SHOWN = 95,
  LEAST_ROWS = 5,
  MOST_ROWS = 15,
  MOST_UNKNOWN_ROWS = 2,

  /* Of 24 lines, the headings, the footer, the command and a prompt take 5. */
  FREE_LINES = 19,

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
  const char *cells[COLUMNS]; /* NULL where there is nothing to say.  */
};

struct screen
{
  const struct table *table;
  struct arena *arena;            /* Has the cells.  */
  struct row rows[1 + MOST_ROWS]; /* The headings come first.  */
  size_t count;
  size_t widths[COLUMNS];
  bool is_folded; /* The line and the caller stand below the name.  */
  uint64_t shown; /* The rows' self values.  */
};

static const char *
format_value (const struct screen *screen, const char *mark, uint64_t value)
{
  AUTO_FREE char *number = table_format_value (screen->table, value);
  return arena_keep (screen->arena,
                     concat (mark, number,
                             screen->table->metric == METRIC_TIME ? " s" : "",
                             NULL));
}

static void
fill_inclusive (const struct screen *screen,
                const struct table_function *function, const char **cells)
{
  const struct table *table = screen->table;
  uint64_t least = function->inclusive_min, most = function->inclusive_max;
  if (!table->has_inclusive || function->is_outside_range)
    {
      cells[INCLUSIVE] = table->has_inclusive && least
                             ? format_value (screen, ">=", least)
                             : "-";
      return;
    }
  cells[INCLUSIVE]
      = format_value (screen, most > least ? "~" : "", function->inclusive);
  AUTO_FREE char *from = table_format_value (table, least);
  AUTO_FREE char *to = table_format_value (table, most);
  if (table_percent (table, most - least) >= WIDE_RANGE_PERCENT)
    cells[RANGE] = arena_keep (screen->arena, concat (from, "-", to, NULL));
}

/* The main call is the one from another function that brings the most.  */
static void
add_row (struct screen *screen, uint32_t number)
{
  const struct table *table = screen->table;
  const struct table_function *function = &table->functions.items[number];
  struct row row
      = { function, .cells = { [SELF] = "unknown", [CALLS] = "-" } };
  VECTOR_FOR_EACH (line, &table->lines)
    if (line->function == number && (!row.line || line->self > row.line->self))
      row.line = line;
  VECTOR_FOR_EACH (edge, &table->edges)
    if (edge->callee == number && edge->caller != number
        && (!row.main_call || edge->inclusive > row.main_call->inclusive))
      row.main_call = edge;
  if (function->self)
    {
      row.cells[SELF] = format_value (
          screen, function->is_outside_range ? ">=" : "", function->self);
      row.cells[SHARE] = arena_keep (
          screen->arena,
          xasprintf ("%.1f%%", table_percent (table, function->self)));
    }
  fill_inclusive (screen, function, row.cells);
  if (function->calls)
    row.cells[CALLS] = arena_keep (
        screen->arena,
        xasprintf ("%s%" PRIu64, function->has_uncounted_calls ? ">=" : "",
                   function->calls));
  screen->rows[screen->count++] = row;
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
  AUTO_VECTOR fitted_name_list names = { 0 };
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
  row_names_fit (&names, width, screen->arena);
  for (size_t i = 1; i < screen->count; i++)
    screen->rows[i].cells[NAME] = names.items[i - 1].text;
}

static char *
format_line (const struct table_line *line, size_t width)
{
  AUTO_FREE char *number = xasprintf (":%" PRIu32, line->line);
  char *file = cut_to_width (lbasename (line->file), width - strlen (number));
  return reconcat (file, file, number, NULL);
}

/* Calls that were not counted may bring more than any that were.  */
static char *
format_caller (const struct table *table, const struct row *row, size_t width)
{
  const struct table_edge *call = row->main_call;
  const char *mark
      = call->kind == EDGE_INFERRED || row->function->has_uncounted_calls ? "?"
                                                                          : "";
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
        row->cells[column] = arena_keep (
            screen->arena, format_caller (screen->table, row, width));
      if (column == LINE && row->line)
        row->cells[column]
            = arena_keep (screen->arena, format_line (row->line, width));
      if (row->cells[column] && (i > 0 || taken))
        taken = max_u64 (taken, display_width (row->cells[column]));
    }
  screen->widths[column] = taken;
  return taken ? taken + GAP : 0;
}

/* Give SCREEN its rows, in at most this many LINES.  Return false if it would
 * be too narrow unfolded.  */
static bool
lay_out (struct screen *screen, size_t width, size_t lines)
{
  screen->rows[screen->count++]
      = (struct row){ .cells
                      = { "Self", "Share", "Inclusive", "Range", "Calls",
                          "Function", "Hottest line", "Main caller" } };
  add_rows (screen,
            min_u64 (MOST_ROWS, screen->is_folded ? lines / 2 : lines));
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
    text_list_add (&parts, "? is uncertain.");
  AUTO_FREE char *text = text_list_join (&parts, " ");
  print_paragraph (text);
}

static void
print_functions (const struct table *table, size_t lines)
{
  CLEANUP (arena_deinit) struct arena arena = { 0 };
  struct screen screen = { .table = table, &arena };
  if (!lay_out (&screen, terminal_width (), lines))
    {
      screen = (struct screen){ .table = table, &arena, .is_folded = true };
      lay_out (&screen, terminal_width (), lines);
    }
  for (size_t i = 0; i < screen.count; i++)
    print_row (&screen, &screen.rows[i]);
  print_footer (&screen);
}

bool
summary_is_wanted (const struct output_names *outputs)
{
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    if (outputs->exports[i] && strcmp (outputs->exports[i], "-") == 0)
      return false;
  return outputs->naming == NAMING_NEXT || isatty (STDOUT_FILENO);
}

static void
print_totals (const struct table *table, const struct output_names *outputs,
              const char *experiment)
{
  CLEANUP (text_list_deinit) text_list files = { 0 };
  if (experiment)
    text_list_add (&files, "%s", experiment);
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    if (outputs->exports[i])
      text_list_add (&files, "%s", outputs->exports[i]);
  AUTO_FREE char *names = text_list_join (&files, ", ");
  AUTO_FREE char *total = table_format_value (table, table->total);
  uint64_t samples = table->profile->sample_count;
  /* A file without calls does not show that there were none.  */
  AUTO_FREE char *calls = xasprintf (", %" PRIu64 " call%s", table->calls,
                                     plural (table->calls));
  print_line (stdout, "%s: %s %s in %" PRIu64 " sample%s%s", names, total,
              table->metric == METRIC_TIME
                  ? "s"
                  : profile_metric_title (table->profile, table->metric),
              samples, plural (samples), table->calls ? calls : "");
}

/* Quote PATH so that it can be pasted into a shell as an operand.  Only $'...'
   can hold the escapes by which print_line shows unprintable bytes.  */
static char *
shell_word (const char *path)
{
  static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTU"
                              "VWXYZ0123456789+,-./:@_";
  AUTO_FREE char *printable = text_printable (path);
  bool has_escapes = strcmp (printable, path) != 0;
  const char *quote = path[strspn (path, plain)] ? "'" : "";
  struct bytebuf word = { 0 };
  bytebuf_printf (&word, "%s%s%s", *path == '-' ? "./" : "",
                  has_escapes ? "$" : "", quote);
  for (; *path; path++)
    if (has_escapes && strchr ("\\'", *path))
      bytebuf_printf (&word, "\\%c", *path);
    else
      bytebuf_text (&word, *path == '\'' ? "'\\''" : (char[]){ *path, '\0' });
  bytebuf_string (&word, quote);
  return (char *)word.data;
}

/* gprofng shows a whole file for a function too, but takes only some forms of
   its name, and asks back if several functions have it.  Return how to name
   FILE, and count the modules that have it.  */
static const char *
name_of_source (const struct profile *profile, const char *file, size_t *count)
{
  const char *base = lbasename (file);
  bool needs_path = *base == '-';
  VECTOR_FOR_EACH (lines, &profile->lines)
    for (size_t i = 0; *lines && i < (*lines)->files.count; i++)
      if (strcmp ((*lines)->files.items[i], file) == 0)
        ++*count;
      else
        needs_path |= strcmp (lbasename ((*lines)->files.items[i]), base) == 0;
  return needs_path ? file : base;
}

static void
print_command (const struct table *table, const char *experiment)
{
  AUTO_FREE char *operand = shell_word (experiment);
  const char *file = table->total ? table->functions.items->file : NULL;
  if (!file || access (file, R_OK) != 0)
    {
      print_line (stdout, "gprofng display text %s %s",
                  table->lines.count ? "-lines" : "-functions", operand);
      return;
    }
  size_t count = 0;
  AUTO_FREE char *source
      = shell_word (name_of_source (table->profile, file, &count));
  print_line (stdout, "gprofng display text -source %s%s %s", source,
              count > 1 ? " 1" : "", operand);
}

static bool
may_miss_libraries (const struct profile *profile)
{
  VECTOR_FOR_EACH (note, &profile->notes)
    if (note->kind == NOTE_UNMEASURED)
      return profile->modules.count
             && profile->modules.items[0]->has_libraries;
  return false;
}

/* How much the samples cover comes before all else.  */
void
summary_print (const struct table *table, const text_list *warnings,
               const struct output_names *outputs, const char *experiment)
{
  const struct note *first = table->profile->notes.items;
  bool has_coverage = first && first->kind == NOTE_COVERAGE,
       is_wanted = summary_is_wanted (outputs);
  size_t used = 1;
  if (has_coverage && is_wanted)
    used += print_paragraph (first->text);
  else if (has_coverage)
    print_diagnostic ("note: %s", first->text);
  print_notes (warnings);
  if (!is_wanted)
    return;
  print_totals (table, outputs, experiment);
  if (!has_coverage && may_miss_libraries (table->profile))
    used += print_paragraph (
        "Time outside the executable is missing, maybe most "
        "of it; --run measures it.");
  /* Without samples, no function is hotter than another.  */
  if (table->total)
    print_functions (table,
                     FREE_LINES - min_u64 (used, FREE_LINES - LEAST_ROWS));
  if (experiment)
    print_command (table, experiment);
}
