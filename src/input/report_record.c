/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Turning the rows of a report into functions, samples and arcs.  */

#include <math.h>

#include "base/bytebuf.h"
#include "input/report_table.h"

#define NO_FUNCTION UINT32_MAX

/* The function that gets the part of a report's total that no row shows.  */
#define UNACCOUNTED_NAME "<Unaccounted>"

/* Nearly all systems take 100 samples a second.  */
#define USUAL_PERIOD 0.01

/* gprof's times can be too high by this share, since it truncates the width of
   a bin.  */
#define GPROF_EXCESS 0.02

struct listed_function
{
  struct row_name name;
  uint32_t ordinal; /* Among the functions of its name.  */
  bool has_namesake, has_row;
  uint64_t calls, recursive_calls;    /* As its rows state them.  */
  uint64_t arc_calls, self_arc_calls; /* As its arcs do.  */
  uint64_t entry; /* Its address; that of its first line, if that is known.  */
};

/* The time of one row, in seconds or events.  */
struct row_time
{
  uint64_t address;
  double self, error;
  bool is_refined; /* A finer column gave another value than the printed.  */
};

struct recorder
{
  struct recording *recording;
  double total, total_rounding, sample_size;
  VECTOR (struct row_time) times;
  VECTOR (struct listed_function) functions;
  struct map names;
  VECTOR (uint32_t) latest; /* For each of NAMES, its latest function.  */
  struct map keys;          /* In the order of FUNCTIONS.  */
  struct bytebuf key;
};

static void
recorder_deinit (struct recorder *recorder)
{
  free (recorder->times.items);
  free (recorder->functions.items);
  free (recorder->latest.items);
  map_deinit (&recorder->names);
  map_deinit (&recorder->keys);
  bytebuf_deinit (&recorder->key);
}

/* Return where the latest function with this NAME is noted.  */
static uint32_t *
latest_named (struct recorder *recorder, struct text_range name)
{
  uint32_t number
      = map_insert (&recorder->names, name.start, range_length (name))->number;
  if (number == recorder->latest.count)
    VECTOR_PUSH (&recorder->latest, NO_FUNCTION);
  return &recorder->latest.items[number];
}

/* Insert into MAP the text of NAME, a null byte, and what tells it from its
   namesakes: its FILE or, if that is empty, NUMBER.  */
static uint32_t
insert_key (struct recorder *recorder, struct map *map, struct text_range name,
            struct text_range file, uint64_t number)
{
  struct bytebuf *key = &recorder->key;
  key->size = 0;
  bytebuf_bytes (key, name.start, range_length (name));
  bytebuf_zeros (key, 1);
  bytebuf_uint (key, range_length (file) ? 0 : number, sizeof number);
  if (range_length (file))
    bytebuf_bytes (key, file.start, range_length (file));
  return map_insert (map, key->data, key->size)->number;
}

/* Static functions may share a name, but not an index or a file.  The file
   takes precedence, since gprof -l gives each line an index.  */
static uint32_t
function_of (struct recorder *recorder, const struct row_name *name)
{
  uint32_t number = insert_key (recorder, &recorder->keys, name->text,
                                name->file, name->index);
  if (number < recorder->functions.count)
    {
      /* An old gprof -l prints no address, but several lines of a function. */
      recorder->recording->report.is_by_line
          |= name->line != recorder->functions.items[number].name.line;
      return number;
    }
  struct listed_function function
      = { .name = *name, .entry = report_address (number) };
  uint32_t *latest = latest_named (recorder, name->text);
  if (*latest != NO_FUNCTION)
    {
      struct listed_function *namesake = &recorder->functions.items[*latest];
      function.ordinal = namesake->ordinal + 1;
      function.has_namesake = namesake->has_namesake = true;
    }
  VECTOR_PUSH (&recorder->functions, function);
  *latest = number;
  return number;
}

/* GNU's flat profile has no indexes.  A row without an entry is a function of
   its own, unless the call graph mentions that name as a caller or callee.  */
static uint32_t
function_of_unpaired_row (struct recorder *recorder, const struct row *row)
{
  struct row_name name = row->name;
  if (name.index || range_length (name.file))
    return function_of (recorder, &name);
  uint32_t latest = *latest_named (recorder, name.text);
  if (latest != NO_FUNCTION && !recorder->functions.items[latest].has_row)
    return latest;
  name.index = UINT64_MAX - row->line;
  return function_of (recorder, &name);
}

/* Return the address of the line that NAME gives for the function NUMBER or,
   if it gives none, the function's address plus OFFSET.  */
static uint64_t
address_of (struct recorder *recorder, uint32_t number,
            const struct row_name *name, uint64_t offset)
{
  struct text_report *report = &recorder->recording->report;
  if (!name->line || !range_length (name->file))
    return report_address (number) + offset;
  struct bytebuf *key = &recorder->key;
  key->size = 0;
  bytebuf_bytes (key, &(struct report_line){ number, name->line },
                 sizeof (struct report_line));
  bytebuf_bytes (key, name->file.start, range_length (name->file));
  report->is_by_line |= name->has_address;
  return REPORT_FIRST_LINE
         + map_insert (&report->lines, key->data, key->size)->number;
}

/* A value, and the most that it can be wrong by.  */
struct figure
{
  double value, error;
};

static struct figure
more_precise (struct figure a, struct figure b)
{
  if (b.error >= a.error || fabs (a.value - b.value) > a.error + b.error)
    return a;
  b.value = fmin (fmax (b.value, a.value - a.error), a.value + a.error);
  return b;
}

/* A row states its time up to three times: as such, as a percentage and as an
   average.  Take the most precise of those that agree.  */
static struct figure
most_precise_time (const struct recorder *recorder,
                   const struct report_table *table, const struct row *row)
{
  struct figure time
      = { row->self * table->scale, row->rounding * table->scale };
  double total = recorder->total, share = row->percent / 100;
  double calls = (double)row->calls * table->per_call_scale;
  /* A call graph's percentages include the callees, and the top of a flat
     profile does not show what they are of.  */
  if (table->is_flat && total >= table->least_total * table->scale
      && total <= table->most_total * table->scale)
    time = more_precise (
        time, (struct figure){ share * total,
                               share * recorder->total_rounding
                                   + row->percent_rounding / 100 * total });
  if (calls > 0 && row->per_call_rounding > 0)
    time = more_precise (time,
                         (struct figure){ row->self_per_call * calls,
                                          row->per_call_rounding * calls });
  return time;
}

static double
in_whole_samples (const struct recorder *recorder, double time)
{
  return round (time / recorder->sample_size) * recorder->sample_size;
}

static struct row_time
time_of (const struct recorder *recorder, const struct report_table *table,
         const struct row *row)
{
  double printed = row->self * table->scale;
  double rounding = row->rounding * table->scale;
  struct figure time = most_precise_time (recorder, table, row);
  double error = fmin (time.error + time.value * GPROF_EXCESS, rounding);
  double whole = in_whole_samples (recorder, time.value);
  if (fabs (whole - time.value) <= error && fabs (whole - printed) <= rounding)
    time.value = whole;
  bool is_refined = fabs (time.value - printed) > rounding / 100;
  return (struct row_time){ 0, is_refined ? time.value : printed,
                            fmin (error, time.value), is_refined };
}

static void
add_row (struct recorder *recorder, uint32_t number,
         const struct report_table *table, const struct row *row)
{
  struct listed_function *function = &recorder->functions.items[number];
  struct row_time time = time_of (recorder, table, row);
  time.address = address_of (recorder, number, &row->name, 0);
  VECTOR_PUSH (&recorder->times, time);
  function->has_row = true;
  count_add (&function->calls, row->calls);
  if (row->calls)
    function->entry = time.address;
}

/* FROM is an address in CALLER.  */
static void
add_arc (struct recorder *recorder, uint32_t caller, uint64_t from,
         uint32_t callee, uint64_t calls)
{
  struct listed_function *function = &recorder->functions.items[callee];
  count_add (&function->arc_calls, calls);
  count_add (&function->self_arc_calls, caller == callee ? calls : 0);
  if (calls)
    VECTOR_PUSH (&recorder->recording->arcs,
                 (struct arc){ from, function->entry, calls, 0 });
}

static void
add_tables (struct recorder *recorder, const struct report_table *flat,
            const struct report_table *graph)
{
  AUTO_FREE uint32_t *of_entry = XNEWVEC (uint32_t, graph->rows.count);
  VECTOR_FOR_EACH (entry, &graph->rows)
    {
      uint32_t number = function_of (recorder, &entry->name);
      of_entry[entry - graph->rows.items] = number;
      count_add (&recorder->functions.items[number].recursive_calls,
                 entry->recursive_calls);
      if (entry->partner)
        add_row (recorder, number, flat, entry->partner);
      else
        add_row (recorder, number, graph, entry);
    }
  VECTOR_FOR_EACH (arc, &graph->callers)
    {
      uint32_t caller = function_of (recorder, &arc->other);
      add_arc (recorder, caller, address_of (recorder, caller, &arc->other, 1),
               of_entry[arc->entry], arc->calls);
    }
  VECTOR_FOR_EACH (arc, &graph->callees)
    {
      uint32_t caller = of_entry[arc->entry];
      const struct row_name *name = &graph->rows.items[arc->entry].name;
      add_arc (recorder, caller, address_of (recorder, caller, name, 1),
               function_of (recorder, &arc->other), arc->calls);
    }
  VECTOR_FOR_EACH (row, &flat->rows)
    if (!row->partner)
      add_row (recorder, function_of_unpaired_row (recorder, row), flat, row);
}

static uint64_t
excess (uint64_t value, uint64_t other)
{
  return value - min_u64 (value, other);
}

/* Calls that no arc explains, as in a flat profile alone, have no caller.  */
static void
add_unexplained_calls (struct recorder *recorder)
{
  for (uint32_t number = 0; number < recorder->functions.count; number++)
    {
      const struct listed_function *listed
          = &recorder->functions.items[number];
      add_arc (recorder, number, report_address (number) + 1, number,
               excess (listed->recursive_calls, listed->self_arc_calls));
      add_arc (
          recorder, NO_FUNCTION, ARC_FROM_OUTSIDE, number,
          excess (listed->calls + listed->recursive_calls, listed->arc_calls));
    }
}

/* Indexes differ between reports, so a sum pairs namesakes by their files or,
   without those, by their order.  */
static void
add_names (struct recorder *recorder)
{
  VECTOR_FOR_EACH (function, &recorder->functions)
    insert_key (recorder, &recorder->recording->report.functions,
                function->name.text,
                function->has_namesake ? function->name.file
                                       : (struct text_range){ 0 },
                function->ordinal);
}

static uint64_t
to_count (double value)
{
  return (uint64_t)fmin (round (value), 0x1p62);
}

static double
sum_of_times (const struct recorder *recorder)
{
  double sum = 0;
  VECTOR_FOR_EACH (time, &recorder->times)
    sum += time->self;
  return sum;
}

/* Move the rows, or only the refined ones, so that they add up to the total.
   Return false if one would have to move by more than its error.  */
static bool
share_surplus (struct recorder *recorder, double surplus, bool only_refined)
{
  double room = 0;
  VECTOR_FOR_EACH (time, &recorder->times)
    room += only_refined && !time->is_refined ? 0 : time->error;
  if (room == 0 || fabs (surplus) > room * 1.001)
    return false;
  VECTOR_FOR_EACH (time, &recorder->times)
    if (!only_refined || time->is_refined)
      time->self -= surplus * time->error / room;
  return true;
}

/* The rows can be more precise than the printed total.  One that stands as
   printed is never raised, since the missing time may be in no row at all.  */
static void
fit_to_total (struct recorder *recorder)
{
  double sum = sum_of_times (recorder);
  double whole = in_whole_samples (recorder, sum);
  if (fabs (whole - recorder->total) <= recorder->total_rounding)
    recorder->total = whole;
  double surplus = sum - recorder->total;
  if (!share_surplus (recorder, surplus, true) && surplus > 0)
    share_surplus (recorder, surplus, false);
}

/* Make a function of the part of the total that no row shows, if that is at
   least half a count.  */
static void
add_unaccounted (struct recorder *recorder, double counts_per_unit)
{
  double rest = recorder->total - sum_of_times (recorder);
  if (rest * counts_per_unit < 0.5)
    return;
  struct row_name name = { .text = range_of (UNACCOUNTED_NAME) };
  uint64_t address = report_address (function_of (recorder, &name));
  VECTOR_PUSH (&recorder->times, (struct row_time){ address, .self = rest });
  text_list_add (&recorder->recording->notes,
                 UNACCOUNTED_NAME " is the part of the report's total that "
                                  "none of its rows shows, because they are "
                                  "rounded or some are left out.");
}

/* Give each row a bin, and return the sum of their times.  Rounding the
   running sum keeps errors from adding up.  */
static double
add_bins (const struct recorder *recorder, struct histogram *histogram,
          double counts_per_unit)
{
  double sum = 0;
  VECTOR_FOR_EACH (time, &recorder->times)
    {
      uint64_t before = to_count (sum * counts_per_unit);
      sum += fmax (time->self, 0);
      uint64_t count = to_count (sum * counts_per_unit) - before;
      if (count)
        VECTOR_PUSH (&histogram->bins,
                     (struct bin){ time->address, time->address + 1, count });
    }
  return sum;
}

/* Time is kept in microseconds.  Other units are kept whole, unless the rows
   have fractions of one; then they are kept in hundredths.  */
static struct histogram
empty_histogram (const struct report_table *table)
{
  struct histogram histogram
      = { .high = UINT64_MAX, .rate = 1000000, .dimension = "seconds" };
  if (!range_length (table->unit))
    return histogram;
  snprintf (histogram.dimension, DIMENSION_SIZE, "%.*s",
            (int)range_length (table->unit), table->unit.start);
  histogram.rate = 1;
  VECTOR_FOR_EACH (row, &table->rows)
    if (table->sample_size < 1 && table->scale == 1
        && row->self > floor (row->self))
      histogram.rate = 100;
  return histogram;
}

/* The largest total that TABLE states.  */
static double
total_of (const struct report_table *table)
{
  double total = table->stated_total;
  VECTOR_FOR_EACH (row, &table->rows)
    total = fmax (total, row->cumulative);
  return total * table->scale;
}

void
report_record (const struct report_table *flat,
               const struct report_table *graph, double rate,
               struct recording *recording)
{
  const struct report_table *table = flat->rows.count ? flat : graph;
  VECTOR_PUSH (&recording->histograms, empty_histogram (table));
  struct histogram *histogram = recording->histograms.items;
  bool is_time = histogram_is_time (histogram);
  double sample_size = table->sample_size * table->scale;
  if (sample_size < 1e-12)
    sample_size = is_time ? USUAL_PERIOD : 1;
  double counts_per_unit
      = histogram->rate / (rate > 0 && is_time ? rate * sample_size : 1);

  /* A total is whole samples, so it is exact unless those are finer.  */
  double rounding = table->rows.items->rounding * table->scale;
  CLEANUP (recorder_deinit)
  struct recorder recorder
      = { .recording = recording,
          .total = fmax (total_of (flat), total_of (graph)),
          .total_rounding = sample_size > 1.5 * rounding ? 0 : rounding,
          .sample_size = sample_size };
  add_tables (&recorder, flat, graph);
  add_unexplained_calls (&recorder);
  fit_to_total (&recorder);
  add_unaccounted (&recorder, counts_per_unit);
  add_names (&recorder);
  double sum = add_bins (&recorder, histogram, counts_per_unit);
  recording->report.samples
      = max_u64 (to_count (sum / sample_size), histogram->bins.count > 0);
}
