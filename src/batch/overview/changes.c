/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Where a series changed.  Each run is compared with the runs before it, back
   to the last change: alone, and together with the next runs, which can show a
   smaller change.  Only the tables of those runs are in memory.  */

#include "batch/overview/runs.h"

enum
{
  RUNS_BEFORE = 30,
  RUNS_AFTER = 10
};

/* The runs on one side of a comparison.  */
struct window
{
  struct run *runs[RUNS_BEFORE];
  size_t count;
};

struct judge
{
  const struct series *series;
  const char *tree;
  struct name_cache *names;
  char *unit; /* That of the first run with samples.  */
  struct window before;
};

/* Read RUN's table, and return whether it can be compared.  */
static bool
admit (struct judge *judge, struct run *run)
{
  run_read_table (run, judge->tree, judge->names);
  if (run->obstacle)
    return false;
  run->totals = run->table;
  run->totals.functions.count = 0;
  if (!judge->unit && run->table.sample_value > 0)
    judge->unit = xstrdup (run->table.unit);
  if (!run->table.json)
    run->obstacle = OBSTACLE_NO_TABLE;
  else if (!judge->unit || run->table.sample_value <= 0
           || strcmp (run->table.unit, judge->unit) != 0)
    run->obstacle = OBSTACLE_NO_SAMPLES;
  return !run->obstacle;
}

static struct window
runs_from (struct judge *judge, struct run *run, size_t limit)
{
  struct window window = { 0 };
  for (; window.count < limit && run <= VECTOR_LAST (judge->series); run++)
    if (!run->obstacle && admit (judge, run))
      window.runs[window.count++] = run;
  return window;
}

static double
mean_total (const struct window *window)
{
  double sum = 0;
  for (size_t i = 0; i < window->count; i++)
    sum += window->runs[i]->table.total;
  return sum / (double)window->count;
}

static void
outcome_deinit (struct outcome *outcome)
{
  comparison_deinit (&outcome->comparison);
  verdict_deinit (&outcome->verdict);
}

/* Fill OUTCOME anew for up to LIMIT runs from FIRST on.  Version 2.0 named
   functions in another way, so only its totals can meet later runs.  */
static void
compare (struct judge *judge, struct run *first, size_t limit,
         bool only_totals, struct outcome *outcome)
{
  outcome_deinit (outcome);
  *outcome = (struct outcome){ 0 };
  struct comparison *comparison = &outcome->comparison;
  const struct window sides[SIDES]
      = { judge->before, runs_from (judge, first, limit) };
  for (enum side side = BEFORE; side < SIDES; side++)
    for (size_t i = 0; i < sides[side].count; i++)
      only_totals |= sides[side].runs[i]->origin.knows_build
                     != first->origin.knows_build;
  for (enum side side = BEFORE; side < SIDES; side++)
    for (size_t i = 0; i < sides[side].count; i++)
      {
        const struct run *run = sides[side].runs[i];
        comparison_add (comparison, side, run->path,
                        only_totals ? &run->totals : &run->table);
      }
  /* Every run but the first is compared twice.  */
  comparison->comparison_count = 2 * (judge->series->count - 1);
  comparison->is_one_machine = true;
  /* All admitted runs have samples of one unit, so this cannot fail.  */
  error_free (comparison_finish (comparison, judge->names));
  verdict_init (&outcome->verdict, comparison, judge->names);
  outcome->previous = judge->before.runs[judge->before.count - 1];
}

/* Whether a step at the first run of AFTER explains more of the totals'
   variance than a step at any later run.  */
static bool
steps_at_first (const struct window *before, const struct window *after)
{
  double low = (double)before->count, high = (double)after->count, first = 0;
  double low_sum = low * mean_total (before),
         high_sum = high * mean_total (after);
  for (size_t i = 0; i < after->count; i++, low++, high--)
    {
      double step = high_sum / high - low_sum / low;
      if (i == 0)
        first = low * high * step * step;
      else if (low * high * step * step > first)
        return false;
      low_sum += after->runs[i]->table.total;
      high_sum -= after->runs[i]->table.total;
    }
  return true;
}

/* Whether the change at RUN is undone after it.  A total must be nearer to its
   earlier level, both in the next run and on average.  */
static bool
is_undone (struct judge *judge, struct run *run, const struct change *total)
{
  struct window next = runs_from (judge, run + 1, RUNS_AFTER);
  if (next.count == 0)
    return false;
  double middle = total->before.mean + total->difference / 2;
  if (total->is_significant)
    return (next.runs[0]->table.total - middle) * total->difference < 0
           && (mean_total (&next) - middle) * total->difference < 0;
  CLEANUP (outcome_deinit) struct outcome outcome = { 0 };
  compare (judge, next.runs[0], RUNS_AFTER, false, &outcome);
  return outcome.verdict.trend == TREND_NONE;
}

/* The next runs together can show a change in the total of which RUN alone
   shows nothing, or only a part.  It is marked once, where it starts.  */
static void
look_ahead (struct judge *judge, struct run *run, struct outcome *outcome)
{
  struct window onward = runs_from (judge, run, RUNS_AFTER);
  bool is_start = steps_at_first (&judge->before, &onward);
  if (!is_start && outcome->verdict.trend != TREND_SHIFTED)
    return;
  CLEANUP (outcome_deinit) struct outcome together = { 0 };
  compare (judge, run, RUNS_AFTER, true, &together);
  if (!together.comparison.total.is_significant)
    return;
  if (is_start)
    compare (judge, run, RUNS_AFTER, false, outcome);
  else
    outcome->verdict.trend = TREND_NONE;
}

static void
judge_run (struct judge *judge, struct run *run, struct outcome *outcome)
{
  const struct change *total = &outcome->comparison.total;
  compare (judge, run, 1, false, outcome);
  if (!total->is_significant)
    look_ahead (judge, run, outcome);
  outcome->is_outlier = outcome->verdict.trend != TREND_NONE
                        && total->after.runs == 1
                        && is_undone (judge, run, total);
}

/* Drop all but the latest KEPT runs of WINDOW.  */
static void
shorten (struct window *window, size_t kept)
{
  size_t dropped = window->count - min_u64 (window->count, kept);
  for (size_t i = 0; i < dropped; i++)
    run_drop_table (window->runs[i]);
  window->count -= dropped;
  for (size_t i = 0; i < window->count; i++)
    window->runs[i] = window->runs[i + dropped];
}

void
changes_find (const struct series *series, const char *tree,
              struct name_cache *names, outcome_taker *take, void *data)
{
  struct judge judge = { .series = series, .tree = tree, .names = names };
  struct window *before = &judge.before;
  VECTOR_FOR_EACH (run, series)
    {
      CLEANUP (outcome_deinit) struct outcome outcome = { 0 };
      if (admit (&judge, run) && before->count)
        judge_run (&judge, run, &outcome);
      else if (!run->obstacle && runs_from (&judge, run + 1, 1).count == 0)
        run->obstacle = *run->name.text ? OBSTACLE_ALONE : OBSTACLE_NO_NAME;
      take (data, run, &outcome);

      bool has_changed = outcome.verdict.trend != TREND_NONE;
      if (run->obstacle || outcome.is_outlier)
        run_drop_table (run);
      else
        {
          shorten (before, has_changed ? 0 : RUNS_BEFORE - 1);
          before->runs[before->count++] = run;
        }
    }
  shorten (before, 0);
  free (judge.unit);
}
