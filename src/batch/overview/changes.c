#include "batch/overview/changes.h"

#include "model/moments.h"

enum
{
  RUNS_BEFORE = 30,
  RUNS_AFTER = 10,

  /* A function is judged if it has this many samples in some run, and at least
     this percentage of that run.  */
  MIN_SAMPLES = 5,
  MIN_PERCENT = 1,

  /* Fewer runs than this do not show how much the machine's speed varies.  */
  RUNS_FOR_SPREAD = 10
};

/* That variation is then assumed to be the first, and always at least the
   second.  Both are relative standard deviations.  */
static const double UNKNOWN_NOISE = 0.05, MIN_NOISE = 0.01;

/* The indexes of the runs on one side of a comparison.  */
struct side
{
  size_t runs[RUNS_BEFORE];
  uint32_t count;
};

struct judge
{
  const struct run *const *runs;
  size_t run_count;
  VECTOR (uint32_t) functions; /* For each column; TOTAL comes first.  */
  double *values;              /* A row for each run.  */
  double critical_value;
};

static double *
value_of (const struct judge *judge, size_t run, size_t column)
{
  return &judge->values[run * judge->functions.count + column];
}

static void
fill_columns (struct judge *judge)
{
  CLEANUP (map_deinit) struct map columns = { 0 };
  VECTOR_PUSH (&judge->functions, TOTAL);
  for (size_t i = 0; i < judge->run_count; i++)
    {
      const struct run *run = judge->runs[i];
      VECTOR_FOR_EACH (each, &run->sampled)
        if (each->value >= MIN_SAMPLES * run->sample_value
            && each->value * 100 >= MIN_PERCENT * run->total
            && map_insert (&columns, &each->function, sizeof (uint32_t))
                       ->number
                   == judge->functions.count - 1)
          VECTOR_PUSH (&judge->functions, each->function);
    }
  judge->values = XCNEWVEC (double, judge->run_count * judge->functions.count);
  for (size_t i = 0; i < judge->run_count; i++)
    {
      *value_of (judge, i, 0) = judge->runs[i]->total;
      VECTOR_FOR_EACH (each, &judge->runs[i]->sampled)
        {
          const struct map_entry *column
              = map_find (&columns, &each->function, sizeof (uint32_t));
          if (column)
            *value_of (judge, i, column->number + 1) = each->value;
        }
    }
}

/* The machine's NOISE is counted as if it made the samples coarser.  */
static struct measurement
measure (const struct judge *judge, const struct side *side, size_t column,
         double noise)
{
  struct moments moments = { 0 };
  double sample_value = 0;
  for (uint32_t i = 0; i < side->count; i++)
    {
      moments_add (&moments, i, *value_of (judge, side->runs[i], column));
      sample_value
          = fmax (sample_value, judge->runs[side->runs[i]]->sample_value);
    }
  double mean = moments.sum / side->count;
  return (struct measurement){ mean, moments_deviation (&moments, side->count),
                               sample_value + noise * noise * mean,
                               side->count };
}

static bool
has_naming (const struct judge *judge, const struct side *side,
            enum naming_scheme naming)
{
  for (uint32_t i = 0; i < side->count; i++)
    if (judge->runs[side->runs[i]]->naming != naming)
      return false;
  return true;
}

/* Fill the figures of VERDICT.  Return the column that is farthest beyond its
   margin, or -1 if none is.  */
static int
compare (const struct judge *judge, const struct side *before,
         const struct side *after, struct run_verdict *verdict)
{
  enum naming_scheme naming = judge->runs[after->runs[0]]->naming;
  size_t columns
      = has_naming (judge, before, naming) && has_naming (judge, after, naming)
            ? judge->functions.count
            : 1;
  double noise = before->count < RUNS_FOR_SPREAD ? UNKNOWN_NOISE : MIN_NOISE;
  double largest = 0;
  int clearest = -1;
  for (size_t i = 0; i < columns; i++)
    {
      struct change change = { .before = measure (judge, before, i, noise),
                               .after = measure (judge, after, i, noise) };
      change_judge (&change, judge->critical_value);
      VECTOR_PUSH (&verdict->figures,
                   (struct figure){ judge->functions.items[i], change });
      double excess = fabs (change.difference) / change.margin;
      if (change.is_significant && excess > largest)
        {
          largest = excess;
          clearest = (int)i;
        }
    }
  return clearest;
}

static struct side
runs_from (const struct judge *judge, size_t first, uint32_t limit)
{
  struct side side = { 0 };
  while (side.count < limit && first < judge->run_count)
    side.runs[side.count++] = first++;
  return side;
}

/* Whether COLUMN is better explained by a step at the first run of AFTER than
   by one at any later run.  A step is better if it explains more variance.  */
static bool
steps_at_first (const struct judge *judge, const struct side *after,
                size_t column, const struct change *change)
{
  double low = change->before.runs, high = change->after.runs;
  double low_sum = change->before.mean * low,
         high_sum = change->after.mean * high;
  double first = low * high * change->difference * change->difference;
  for (uint32_t i = 0; i + 1 < after->count; i++)
    {
      double value = *value_of (judge, after->runs[i], column);
      double step = (high_sum -= value) / --high - (low_sum += value) / ++low;
      if (low * high * step * step > first)
        return false;
    }
  return true;
}

/* Whether COLUMN returns to its earlier level after the run at INDEX: both in
   the next run, and on average.  */
static bool
returns (const struct judge *judge, size_t index, size_t column,
         const struct change *change)
{
  struct side next = runs_from (judge, index + 1, RUNS_AFTER);
  double middle = change->before.mean + change->difference / 2;
  return next.count > 0
         && (*value_of (judge, index + 1, column) - middle)
                    * change->difference
                < 0
         && (measure (judge, &next, column, 0).mean - middle)
                    * change->difference
                < 0;
}

/* A total that is within its margin still follows the functions that changed
   if it shows over half of their changes.  */
static enum trend
trend_of (const struct run_verdict *verdict)
{
  const struct change *total = &verdict->figures.items[0].change;
  double net = 0, gross = 0;
  VECTOR_FOR_EACH (figure, &verdict->figures)
    if (figure->change.is_significant)
      {
        net += figure->change.difference;
        gross += fabs (figure->change.difference);
      }
  if (!total->is_significant
      && (net * total->difference <= 0
          || 2 * fmin (fabs (net), fabs (total->difference)) <= gross))
    return TREND_SHIFTED;
  return total->difference > 0 ? TREND_SLOWER : TREND_FASTER;
}

static void
judge_run (const struct judge *judge, const struct side *before, size_t index,
           struct run_verdict *verdict)
{
  struct side alone = runs_from (judge, index, 1),
              onward = runs_from (judge, index, RUNS_AFTER);
  int column = compare (judge, before, &alone, verdict);
  if (column >= 0)
    {
      verdict->trend = trend_of (verdict);
      verdict->is_outlier = returns (judge, index, (size_t)column,
                                     &verdict->figures.items[column].change);
      return;
    }
  struct run_verdict together = { 0 };
  column = compare (judge, before, &onward, &together);
  if (column >= 0
      && steps_at_first (judge, &onward, (size_t)column,
                         &together.figures.items[column].change))
    {
      verdict->figures.count = 0;
      VECTOR_APPEND (&verdict->figures, &together.figures);
      verdict->trend = trend_of (verdict);
    }
  free (together.figures.items);
}

/* Make BEFORE the earlier side for the run after the one at INDEX.  */
static void
advance (struct side *before, size_t index, const struct run_verdict *verdict)
{
  if (verdict->is_outlier)
    return;
  if (verdict->trend != TREND_NONE)
    before->count = 0;
  if (before->count == RUNS_BEFORE)
    memmove (before->runs, before->runs + 1,
             --before->count * sizeof *before->runs);
  before->runs[before->count++] = index;
}

void
verdict_list_init (verdict_list *list, const struct series *series)
{
  struct judge judge
      = { .runs = series->runs.items, .run_count = series->runs.count };
  fill_columns (&judge);
  /* Every run but the first is compared twice.  */
  judge.critical_value = noise_critical_value (2 * (judge.run_count - 1)
                                               * judge.functions.count);
  bool can_compare = !series->is_unordered && judge.runs[0]->sample_value > 0;
  struct side before = { 0 };
  for (size_t i = 0; i < judge.run_count; i++)
    {
      struct run_verdict verdict = { 0 };
      if (can_compare && before.count)
        {
          verdict.previous = before.runs[before.count - 1];
          judge_run (&judge, &before, i, &verdict);
        }
      advance (&before, i, &verdict);
      VECTOR_PUSH (list, verdict);
    }
  free (judge.functions.items);
  free (judge.values);
}

void
verdict_list_deinit (verdict_list *list)
{
  VECTOR_FOR_EACH (verdict, list)
    free (verdict->figures.items);
  free (list->items);
}
