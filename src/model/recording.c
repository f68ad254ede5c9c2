/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "model/recording.h"

#include <math.h>

#include "base/sort.h"

/* Counts leave room to add two sums; the viewer's top bit means "invalid".  */
#define COUNT_LIMIT ((uint64_t)1 << 62)

enum
{
  YEAR_LIMIT = 50,
  SECONDS_PER_YEAR = 365 * 24 * 3600
};

static void
trace_deinit (struct trace *trace)
{
  VECTOR_FOR_EACH (module, &trace->modules)
    {
      free (module->path);
      free (module->parts.items);
    }
  free (trace->modules.items);
  free (trace->threads.items);
  free (trace->samples.items);
  uid_table_deinit (&trace->stacks);
}

void
recording_deinit (struct recording *recording)
{
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    free (histogram->bins.items);
  free (recording->histograms.items);
  free (recording->arcs.items);
  free (recording->blocks.items);
  trace_deinit (&recording->trace);
  map_deinit (&recording->report.functions);
  map_deinit (&recording->report.lines);
  free (recording->report.cut);
  free (recording->process);
  text_list_deinit (&recording->notes);
  text_list_deinit (&recording->warnings);
}

void
recording_list_deinit (recording_list *list)
{
  VECTOR_FOR_EACH (recording, list)
    recording_deinit (recording);
  free (list->items);
}

void
count_add (uint64_t *sum, uint64_t count)
{
  *sum = min_u64 (*sum + min_u64 (count, COUNT_LIMIT), COUNT_LIMIT);
}

struct totals
recording_totals (const struct recording *recording)
{
  const struct trace *trace = &recording->trace;
  struct totals totals
      = { .samples = trace->samples.count,
          .seconds = (double)trace->samples.count * trace->period / 1e6,
          .elapsed = (double)trace_rounds (trace) * trace->period / 1e6 };
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    {
      uint64_t samples = 0;
      VECTOR_FOR_EACH (bin, &histogram->bins)
        count_add (&samples, bin->count);
      count_add (&totals.samples, samples);
      if (histogram_is_time (histogram))
        totals.seconds += (double)samples / histogram->rate;
    }
  uint128 calls = 0;
  VECTOR_FOR_EACH (arc, &recording->arcs)
    calls += arc->count;
  if (!recording->arcs_are_samples)
    totals.calls = calls < COUNT_LIMIT ? (uint64_t)calls : COUNT_LIMIT;
  VECTOR_FOR_EACH (block, &recording->blocks)
    count_add (&totals.block_runs, block->count);
  if (report_is_present (&recording->report))
    totals.samples = recording->report.samples;
  return totals;
}

size_t
recording_size (const struct recording *recording)
{
  size_t size = recording->arcs.count + recording->blocks.count;
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    size += 1 + histogram->bins.count;
  return size;
}

bool
recording_is_empty (const struct recording *recording)
{
  struct totals totals = recording_totals (recording);
  return !totals.samples && !totals.calls && !totals.block_runs;
}

struct error *
totals_add (struct totals *totals, const struct recording *recording)
{
  struct totals more = recording_totals (recording);
  count_add (&totals->samples, more.samples);
  count_add (&totals->calls, more.calls);
  count_add (&totals->block_runs, more.block_runs);
  totals->seconds += more.seconds;
  if (max_u64 (totals->samples, max_u64 (totals->calls, totals->block_runs))
      >= COUNT_LIMIT)
    return error_new ("the counts add up to more than the limit of 2^62");
  totals->elapsed += more.elapsed;
  if (fmax (totals->seconds, totals->elapsed)
      > (double)YEAR_LIMIT * SECONDS_PER_YEAR)
    return error_new ("the samples add up to more than the limit of %d years",
                      YEAR_LIMIT);
  return NULL;
}

/* Add up the neighbours in VECTOR that are equal but for their counts, and
   drop those that have none.  */
#define MERGE_NEIGHBOURS(vector)                                              \
  do                                                                          \
    {                                                                         \
      size_t kept = 0;                                                        \
      VECTOR_FOR_EACH (item, vector)                                          \
        {                                                                     \
          uint64_t count = item->count;                                       \
          item->count = kept ? (vector)->items[kept - 1].count : 0;           \
          if (kept                                                            \
              && memcmp (item, &(vector)->items[kept - 1], sizeof *item)      \
                     == 0)                                                    \
            (vector)->items[kept - 1].count += count;                         \
          else if (count)                                                     \
            {                                                                 \
              item->count = count;                                            \
              (vector)->items[kept++] = *item;                                \
            }                                                                 \
        }                                                                     \
      (vector)->count = kept;                                                 \
    }                                                                         \
  while (0)

static int
compare_histograms (const void *left, const void *right)
{
  const struct histogram *a = left, *b = right;
  int order = strcmp (a->dimension, b->dimension);
  order = order ? order : (a->rate > b->rate) - (a->rate < b->rate);
  order = order ? order : compare_u64 (a->low, b->low);
  order = order ? order : compare_u64 (a->high, b->high);
  return order ? order : compare_u64 (a->size, b->size);
}

static void
normalise_histograms (struct recording *recording)
{
  VECTOR_QSORT (&recording->histograms, compare_histograms);
  struct histogram *all = recording->histograms.items;
  size_t kept = 0;
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    if (kept && compare_histograms (histogram, &all[kept - 1]) == 0)
      {
        VECTOR_APPEND (&all[kept - 1].bins, &histogram->bins);
        free (histogram->bins.items);
      }
    else
      all[kept++] = *histogram;
  recording->histograms.count = kept;
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    {
      VECTOR_SORT_THEN (&histogram->bins, start, offsetof (struct bin, end));
      MERGE_NEIGHBOURS (&histogram->bins);
    }
}

void
recording_normalise (struct recording *recording)
{
  normalise_histograms (recording);
  VECTOR_SORT_THEN (&recording->arcs, from, offsetof (struct arc, self),
                    offsetof (struct arc, bucket));
  MERGE_NEIGHBOURS (&recording->arcs);
  VECTOR_SORT (&recording->blocks, address);
  MERGE_NEIGHBOURS (&recording->blocks);
}

static int
compare_arcs (const void *left, const void *right)
{
  const struct arc *a = left, *b = right;
  int order = compare_u64 (a->from, b->from);
  order = order ? order : compare_u64 (a->self, b->self);
  return order ? order : compare_u64 (a->bucket, b->bucket);
}

/* Runs of one program mostly have the same arcs, in the same order.  */
static void
add_arcs (struct recording *sum, size_t sorted, const struct recording *part)
{
  size_t next = 0;
  VECTOR_FOR_EACH (arc, &part->arcs)
    {
      struct arc *same = NULL;
      if (next < sorted && compare_arcs (arc, &sum->arcs.items[next]) == 0)
        same = &sum->arcs.items[next];
      else if (sorted)
        same = bsearch (arc, sum->arcs.items, sorted, sizeof *arc,
                        compare_arcs);
      if (same)
        {
          same->count += arc->count;
          next = (size_t)(same - sum->arcs.items) + 1;
        }
      else
        VECTOR_PUSH (&sum->arcs, *arc);
    }
}

void
recording_add (struct recording *sum, size_t sorted_arcs,
               const struct recording *part)
{
  VECTOR_FOR_EACH (histogram, &part->histograms)
    {
      struct histogram copy = *histogram;
      memset (&copy.bins, 0, sizeof copy.bins);
      VECTOR_APPEND (&copy.bins, &histogram->bins);
      VECTOR_PUSH (&sum->histograms, copy);
    }
  sum->arcs_are_samples = part->arcs_are_samples;
  sum->range_rule
      = (enum range_rule)max_u64 (sum->range_rule, part->range_rule);
  add_arcs (sum, sorted_arcs, part);
  VECTOR_APPEND (&sum->blocks, &part->blocks);
}

void
recording_rebase (struct recording *recording, uint64_t bias)
{
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    {
      histogram->low -= bias;
      histogram->high -= bias;
      VECTOR_FOR_EACH (bin, &histogram->bins)
        *bin = (struct bin){ bin->start - bias, bin->end - bias, bin->count };
    }
  VECTOR_FOR_EACH (arc, &recording->arcs)
    {
      arc->from -= arc->from == ARC_FROM_OUTSIDE ? 0 : bias;
      arc->self -= bias;
    }
  VECTOR_FOR_EACH (block, &recording->blocks)
    block->address -= bias;
}
