/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A report states its figures several times: in the rows, the cumulative
   column, the percentages, the granularity line and the call graph.  This file
   checks them against each other.  */

#include <math.h>

#include "base/sort.h"
#include "input/report_table.h"

/* The most that the true value of a figure in ROW can differ from the printed
   one.  It is a whole digit, since some programs truncate.  */
static double
error_of (const struct row *row)
{
  return 2 * row->rounding;
}

static double
least_self (const struct row *row)
{
  return fmax (row->self - error_of (row), 0);
}

/* Narrow the bounds on the total by the time and the percentage of ROW.  */
static bool
fits_total (struct report_table *table, const struct row *row)
{
  double time = row->self + row->children, error = 2 * error_of (row);
  double share = row->percent / 100, share_error = row->percent_rounding / 50;
  if (share + share_error > 0)
    table->least_total
        = fmax (table->least_total, (time - error) / (share + share_error));
  if (share > share_error)
    table->most_total
        = fmin (table->most_total, (time + error) / (share - share_error));
  return table->least_total <= table->most_total;
}

static struct error *
check_figures (struct report_table *table)
{
  double stated = table->stated_total, sum = 0, cumulative = 0, error = 0;
  table->least_total = stated > 0 ? stated - 0.01 : 0;
  table->most_total = stated > 0 ? stated + 0.01 : INFINITY;
  VECTOR_FOR_EACH (row, &table->rows)
    {
      if (!fits_total (table, row))
        return error_new ("the time and the percentage in line %zu do not "
                          "fit the total that the lines above it give",
                          row->line);
      sum += least_self (row);
      cumulative = fmax (cumulative, row->cumulative);
      error = error_of (row);
    }
  if (table->is_flat && sum > cumulative + error)
    return error_new ("the rows of the table at line %zu add up to more than "
                      "its cumulative column",
                      table->first_line);
  if (100 * fmax (sum, cumulative - error)
      > MOST_WHOLE_PERCENT * table->most_total)
    return error_new ("the rows of the table at line %zu add up to more than "
                      "100%%",
                      table->first_line);
  return NULL;
}

/* An arc is listed under both of its ends.  Keep a callee only if it has no
   entry, which is expected if its index is in parentheses.  */
static void
check_callees (struct report_table *graph)
{
  CLEANUP (map_deinit) struct map entries = { 0 };
  size_t kept = 0;
  VECTOR_FOR_EACH (row, &graph->rows)
    map_insert (&entries, &row->name.index, sizeof row->name.index);
  VECTOR_FOR_EACH (arc, &graph->callees)
    {
      struct row_name name = arc->other;
      if (map_find (&entries, &name.index, sizeof name.index))
        continue;
      graph->callees.items[kept++] = *arc;
      graph->lacks_entries |= name.has_entry;
      if (name.has_entry && !graph->cut)
        graph->cut = xasprintf ("the report is cut short at line %zu, before "
                                "the call graph's entry for %.*s",
                                graph->last_line,
                                (int)min_u64 (range_length (name.text), 60),
                                name.text.start);
    }
  graph->callees.count = kept;
}

struct error *
report_check (struct report_table *table)
{
  if (!table->is_flat)
    check_callees (table);
  return error_append (check_figures (table),
                       ", so it is not from gprof, or was edited");
}

/* Pairing the rows of a flat profile with the entries of a call graph.  */

typedef VECTOR (struct row *) row_pointers;

/* Compare only as many bytes as both have.  */
static int
compare_starts (struct text_range a, struct text_range b)
{
  size_t length = min_u64 (range_length (a), range_length (b));
  return length ? memcmp (a.start, b.start, length) : 0;
}

static int
compare_ranges (struct text_range a, struct text_range b)
{
  int order = compare_starts (a, b);
  return order ? order : compare_u64 (range_length (a), range_length (b));
}

static int
compare_functions (const struct row *a, const struct row *b)
{
  int order = compare_ranges (a->name.text, b->name.text);
  return order ? order : compare_ranges (a->name.file, b->name.file);
}

static int
compare_calls (const struct row *a, const struct row *b)
{
  int order = compare_functions (a, b);
  return order ? order : compare_u64 (a->calls, b->calls);
}

/* Among equal rows, the largest comes first.  */
static int
compare_rows (const void *left, const void *right)
{
  const struct row *a = *(struct row *const *)left;
  const struct row *b = *(struct row *const *)right;
  int order = compare_calls (a, b);
  order = order ? order : (a->self < b->self) - (a->self > b->self);
  return order ? order : compare_u64 (a->line, b->line);
}

static void
sort_rows (row_pointers *sorted, struct report_table *table)
{
  VECTOR_FOR_EACH (row, &table->rows)
    VECTOR_PUSH (sorted, row);
  VECTOR_QSORT (sorted, compare_rows);
}

/* Return the sign of ENTRY's time minus ROW's, or 0 if they may be equal.
   Here and below, SCALE converts the graph's unit to the flat profile's.  */
static int
compare_times (const struct row *row, const struct row *entry, double scale)
{
  double difference = entry->self * scale - row->self;
  double error = fmax (error_of (row), error_of (entry) * scale);
  return (difference > 1.5 * error) - (difference < -1.5 * error);
}

/* A name may be truncated, or have a comment after it.  The figures then show
   which function is meant.  Equal names are paired so as to be compared.  */
static bool
is_similar (const struct row *row, const struct row *entry, double scale)
{
  return compare_functions (row, entry) == 0
         || (compare_starts (row->name.text, entry->name.text) == 0
             && row->calls == entry->calls
             && compare_times (row, entry, scale) == 0);
}

/* Walk through both sorted lists, and pair those that have no partner yet.  */
static void
pair_rows (row_pointers rows, row_pointers entries, double scale,
           bool accept_similar)
{
  for (size_t i = 0, j = 0; i < rows.count && j < entries.count;)
    {
      struct row *row = rows.items[i], *entry = entries.items[j];
      if (row->partner || entry->partner)
        {
          i += row->partner != NULL;
          j += entry->partner != NULL;
          continue;
        }
      int order = compare_calls (row, entry);
      if (order == 0 || (accept_similar && is_similar (row, entry, scale)))
        {
          row->partner = entry;
          entry->partner = row;
        }
      i += order < 0;
      j += order > 0;
    }
}

/* Whether GRAPH could come from the same run as FLAT.  It may have less time,
   since gprof leaves its own functions, and others on request, out of it.  */
static bool
is_same_run (const struct report_table *flat, const struct report_table *graph,
             double scale)
{
  double free_percent = 200 - LEAST_WHOLE_PERCENT, unpaired = 0;
  bool has_pairs = false;
  VECTOR_FOR_EACH (row, &flat->rows)
    {
      free_percent -= fmax (row->percent - row->percent_rounding, 0);
      has_pairs |= row->partner != NULL;
    }
  VECTOR_FOR_EACH (entry, &graph->rows)
    if (!entry->partner)
      unpaired += least_self (entry) * scale;
    else if (entry->calls != entry->partner->calls
             || compare_times (entry->partner, entry, scale) > 0)
      return false;

  double slack = MOST_WHOLE_PERCENT / 100.0;
  return (unpaired == 0 || unpaired <= flat->most_total * free_percent / 100)
         && graph->least_total * scale <= flat->most_total * slack
         && (has_pairs
             || flat->least_total <= graph->most_total * scale * slack);
}

static void
unpair (struct report_table *table)
{
  VECTOR_FOR_EACH (row, &table->rows)
    row->partner = NULL;
}

enum table_relation
report_compare (struct report_table *flat, struct report_table *graph,
                text_list *warnings)
{
  /* A call graph calls any unit seconds, so milliseconds are not scaled.  */
  double scale = graph->scale / fmax (flat->scale, 1);
  AUTO_VECTOR row_pointers rows = { 0 };
  AUTO_VECTOR row_pointers entries = { 0 };
  sort_rows (&rows, flat);
  sort_rows (&entries, graph);
  pair_rows (rows, entries, scale, false);
  pair_rows (rows, entries, scale, true);

  size_t without_callers = 0;
  const struct row *lower = NULL;
  VECTOR_FOR_EACH (row, &flat->rows)
    if (!row->partner)
      without_callers += row->calls > 0;
    else if (!lower && compare_times (row, row->partner, scale) < 0)
      lower = row;
  bool is_partial = graph->lacks_entries || (graph->cut && without_callers);
  if (is_partial || !is_same_run (flat, graph, scale))
    {
      unpair (flat);
      unpair (graph);
      return is_partial ? GRAPH_IS_PARTIAL : TWO_REPORTS;
    }

  graph->scale = flat->scale * scale;
  if (lower)
    text_list_add (warnings,
                   "Line %zu of the call graph has less time than line %zu of "
                   "the flat profile, whose times are used.",
                   lower->partner->line, lower->line);
  if (without_callers)
    text_list_add (warnings,
                   "The call graph has no entry for %zu called function%s of "
                   "the flat profile, so some callers may be missing.",
                   without_callers, plural (without_callers));
  return ONE_REPORT;
}
