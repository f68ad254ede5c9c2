#include "input/report_times.h"

#include <math.h>

/* Turns amounts into counts without letting rounding errors add up.  */
struct bin_filler
{
  struct histogram *histogram;
  double amount, counts_per_unit;
  uint64_t count;
};

static uint64_t
to_count (double value)
{
  return (uint64_t)fmin (round (value), 0x1p62);
}

static void
add_bin (struct bin_filler *filler, uint32_t function, double amount)
{
  struct histogram *histogram = filler->histogram;
  uint64_t before = filler->count, start = report_address (function);
  filler->amount += fmax (amount, 0);
  filler->count = to_count (filler->amount * filler->counts_per_unit);
  if (filler->count > before)
    VECTOR_PUSH (&histogram->bins,
                 (struct bin){ start, start + 1, filler->count - before });
}

/* How far the true time of ROW can be below the printed one.  */
static double
possible_excess (const struct row *row)
{
  return fmin (row->self, row->self_rounding);
}

/* How much of that the row's percentage of TOTAL points to.  */
static double
likely_excess (const struct row *row, double total)
{
  double finer = row->percent / 100 * total;
  return fmin (fmax (row->self - finer, 0), possible_excess (row));
}

static double
fraction (double part, double whole)
{
  return part > 0 && whole > 0 ? fmin (part / whole, 1) : 0;
}

/* Where the rows add up to more than TOTAL, lower them, but never so far that
   one would be printed differently.  */
static void
add_rows (struct bin_filler *filler, const timed_row_list *rows, double total)
{
  double excess = -total, likely = 0, possible = 0;
  VECTOR_FOR_EACH (timed, rows)
    {
      excess += timed->row->self;
      likely += likely_excess (timed->row, total);
      possible += possible_excess (timed->row);
    }
  double of_likely = total > 0 ? fraction (excess, likely) : 0;
  double of_rest
      = total > 0 ? fraction (excess - likely, possible - likely) : 0;
  VECTOR_FOR_EACH (timed, rows)
    {
      double first = likely_excess (timed->row, total);
      double rest = possible_excess (timed->row) - first;
      add_bin (filler, timed->function,
               timed->row->self - of_likely * first - of_rest * rest);
    }
}

static void
add_unaccounted (struct bin_filler *filler, double total,
                 struct recording *recording)
{
  struct name_key key = { UNACCOUNTED_NAME, strlen (UNACCOUNTED_NAME), 0 };
  if (to_count (total * filler->counts_per_unit) <= filler->count)
    return;
  add_bin (filler, name_table_add (&recording->report.functions, &key),
           total - filler->amount);
  text_list_add (&recording->notes,
                 UNACCOUNTED_NAME " is the part of the report's total that "
                                  "none of its rows shows, mostly because "
                                  "they are rounded.");
}

/* Time is kept in microseconds.  Other units are kept whole, unless a sample
   is less than one; then they are kept in hundredths, as they are printed.  */
static struct histogram
empty_histogram (const struct report_tables *tables)
{
  struct histogram histogram
      = { .high = UINT64_MAX, .rate = 1000000, .dimension = "seconds" };
  int length = (int)range_length (tables->unit);
  if (length)
    {
      snprintf (histogram.dimension, DIMENSION_SIZE, "%.*s", length,
                tables->unit.start);
      histogram.rate = tables->sample_size >= 1 ? 1 : 100;
    }
  return histogram;
}

void
report_times_record (const struct report_tables *tables,
                     const timed_row_list *rows, double rate,
                     struct recording *recording)
{
  /* Nearly all systems take 100 samples a second.  */
  double size = tables->sample_size > 1e-12 ? tables->sample_size : 0.01;
  VECTOR_PUSH (&recording->histograms, empty_histogram (tables));
  struct bin_filler filler = { .histogram = recording->histograms.items };
  filler.counts_per_unit = filler.histogram->rate;
  if (rate > 0 && histogram_is_time (filler.histogram))
    filler.counts_per_unit /= rate * size;
  add_rows (&filler, rows, tables->total);
  add_unaccounted (&filler, tables->total, recording);
  recording->report.samples
      = max_u64 (to_count (filler.amount / size), filler.count > 0);
}
