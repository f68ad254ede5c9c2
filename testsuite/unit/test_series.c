/* The overview's series, their order and their changes, on simulated runs.  */

#include "batch/overview/changes.h"
#include "simulated_samples.h"

enum
{
  FUNCTIONS = 8,
  DAY = 86400,
  NIGHTS = 60,
  TRIALS = 200
};

/* Add a run at PATH that has called the space-separated FUNCTIONS.  */
static struct run *
add_run (struct runs *runs, const char *path, int64_t date,
         const char *program, const char *functions)
{
  struct run run = { .name = xstrdup (path),
                     .series_path = xstrdup (path),
                     .date = date,
                     .program = xstrdup (program),
                     .counter = xstrdup (""),
                     .sample_value = 1 };
  for (size_t length; (length = strcspn (functions, " "));
       functions += length + (functions[length] == ' '))
    VECTOR_PUSH (&run.called,
                 map_insert (&runs->functions, functions, length)->number);
  VECTOR_PUSH (&runs->list, run);
  return VECTOR_LAST (&runs->list);
}

/* EXPECTED has each series as the indexes of its runs, such as "02 1".  One
   without an order ends with "?".  */
static void
check_series (struct runs *runs, const char *expected)
{
  CLEANUP (series_list_deinit) series_list list = { 0 };
  CLEANUP (text_list_deinit) text_list texts = { 0 };
  series_list_init (&list, runs);
  VECTOR_FOR_EACH (series, &list)
    {
      char text[16] = "", *end = text;
      VECTOR_FOR_EACH (run, &series->runs)
        *end++ = (char)('0' + (*run - runs->list.items));
      text_list_add (&texts, "%s%s", text, series->is_unordered ? "?" : "");
    }
  text_list_sort_unique (&texts);
  AUTO_FREE char *found = text_list_join (&texts, " ");
  if (strcmp (found, expected) != 0)
    fprintf (stderr, "got %s, not %s\n", found, expected);
  CHECK (strcmp (found, expected) == 0);
  runs_deinit (runs);
  *runs = (struct runs){ 0 };
}

/* The runs at the space-separated PATHS are GAP seconds apart.  */
static void
check_paths (const char *paths, int64_t gap, const char *expected)
{
  struct runs runs = { 0 };
  AUTO_FREE char *copy = xstrdup (paths);
  for (char *rest = copy, *path; (path = strsep (&rest, " "));)
    add_run (&runs, path, gap * (int64_t)runs.list.count, "/app", "a b");
  check_series (&runs, expected);
}

static void
paths_may_differ_in_dates_and_numbers (void)
{
  check_paths ("1/small.gmon 1/large.gmon 2/small.gmon 2/large.gmon", DAY,
               "02 13");
  check_paths ("1/n10.gmon 1/n100.gmon 2/n10.gmon 2/n100.gmon", DAY, "02 13");
  check_paths ("j4/2025-07-01/g j8/2025-07-01/g j4/2025-07-02/g "
               "j8/2025-07-02/g",
               DAY, "02 13");
  check_paths ("2025/2025-12/20251231T0200/g 2026/2026-01/20260101T0201/g",
               DAY, "01");
  check_paths ("2025-07-01/gmon.out.977 2025-07-02/gmon.out.31", DAY, "01");
  check_paths ("v1.9/g v1.9.1/g v2.0/g", DAY, "012");
  check_paths ("3fa9c1e/g 0123456/g bc01d22/g", DAY, "012");
  check_paths ("30-Jun-2025/g 01-Jul-2025/g", DAY, "01");
  check_paths ("before/g after/g", DAY, "0 1");
}

static void
most_functions_must_be_shared (void)
{
  struct runs runs = { 0 };
  add_run (&runs, "0/g", 0, "/0/a.out", "main init solve");
  add_run (&runs, "1/g", 0, "/1/a.out", "main init parse");
  add_run (&runs, "2/g", 0, "/2/a.out", "main init solve refine");
  add_run (&runs, "3/g", 0, "/3/a.out", "main init");
  add_run (&runs, "4/g", 0, "/4/a.out", "main init parse");
  check_series (&runs, "02 14 3");

  add_run (&runs, "0/g", 0, "/indexer-20261118", "a b");
  add_run (&runs, "1/g", 0, "/indexer-20261119", "a b");
  add_run (&runs, "2/g", 0, "/crawler-20261119", "a b");
  check_series (&runs, "01 2");

  add_run (&runs, "0.txt", 0, "gprof-report", "__heat_MOD_step _mcount");
  add_run (&runs, "1.txt", 0, "gprof-report", "std::sort _mcount mix");
  add_run (&runs, "2.txt", 0, "gprof-report", "__heat_MOD_step");
  add_run (&runs, "3.txt", 0, "gprof-report", "main");
  add_run (&runs, "4.txt", 0, "gprof-report", "main");
  check_series (&runs, "02 1 3 4");
}

static void
dates_give_the_order_unless_they_are_of_a_copy (void)
{
  check_paths ("g.10 g.9 g.11", DAY, "012");
  check_paths ("g.10 g.9 g.11", 1, "102");
  check_paths ("2025-07-03/g 2025-07-01/g 2025-07-02/g", DAY, "120");
  check_paths ("3fa9c1e/g bc01d22/g", 10, "01");
  check_paths ("3fa9c1e/g bc01d22/g", 0, "01?");
  check_paths ("dec/2/g dec/1/g", 0, "10");
}

/* Forty nights were copied in any order, and twenty came later.  */
static void
a_shuffled_copy_is_put_in_order (void)
{
  uint64_t seed = 1;
  CLEANUP (runs_deinit) struct runs runs = { 0 };
  CLEANUP (series_list_deinit) series_list list = { 0 };
  for (int64_t night = 0; night < NIGHTS; night++)
    {
      AUTO_FREE char *path = xasprintf ("night%d/gmon.out", (int)night);
      add_run (&runs, path,
               night < 40 ? (int64_t)random_below (&seed, 100) : night * DAY,
               "/app", "a");
    }
  series_list_init (&list, &runs);
  CHECK_EQUAL (list.count, 1);
  for (size_t i = 0; i < NIGHTS; i++)
    CHECK (list.items->runs.items[i] == &runs.list.items[i]);
}

/* From the run FIRST up to END, the hottest function takes EXTRA more of the
   usual total.  */
struct history
{
  size_t runs;
  double samples, machine_noise, extra;
  size_t first, end;
};

struct marks
{
  size_t count, first;
  struct run_verdict
      verdict; /* The first that is marked, without its figures. */
};

static double
random_samples (uint64_t *seed, double mean)
{
  if (mean > 50)
    return round (mean + sqrt (mean) * random_normal (seed));
  uint64_t count = 0;
  while ((mean += log (1 - random_fraction (seed))) > 0)
    count++;
  return (double)count;
}

static struct marks
find_marks (uint64_t *seed, struct history history)
{
  CLEANUP (runs_deinit) struct runs runs = { 0 };
  for (size_t i = 0; i < history.runs; i++)
    {
      struct run *run = add_run (&runs, "g", 0, "/app", "");
      double speed = 1 + history.machine_noise * random_normal (seed);
      for (uint32_t function = 0; function < FUNCTIONS; function++)
        {
          double share = ldexp (1, -1 - (int)function);
          if (function == 0 && i >= history.first && i < history.end)
            share += history.extra;
          double value
              = random_samples (seed, history.samples * share * speed);
          VECTOR_PUSH (&run->sampled,
                       (struct function_value){ function, value });
          run->total += value;
        }
    }
  struct series series = { 0 };
  VECTOR_FOR_EACH (run, &runs.list)
    VECTOR_PUSH (&series.runs, run);
  CLEANUP (verdict_list_deinit) verdict_list verdicts = { 0 };
  verdict_list_init (&verdicts, &series);
  free (series.runs.items);

  struct marks marks = { 0 };
  for (size_t i = 0; i < verdicts.count; i++)
    if (verdicts.items[i].trend != TREND_NONE && marks.count++ == 0)
      {
        marks.first = i;
        marks.verdict = verdicts.items[i];
      }
  return marks;
}

static void
noise_is_seldom_marked (void)
{
  const struct history cases[] = {
    { .runs = 2, .samples = 30000, .machine_noise = 0.03 },
    { .runs = NIGHTS, .samples = 5 },
    { .runs = NIGHTS, .samples = 70 },
    { .runs = NIGHTS, .samples = 70, .machine_noise = 0.05 },
    { .runs = NIGHTS, .samples = 3000, .machine_noise = 0.03 },
    { .runs = NIGHTS, .samples = 30000, .machine_noise = 0.05 },
    { .runs = 1000, .samples = 3000, .machine_noise = 0.03 },
  };
  uint64_t seed = 2;
  for (size_t i = 0; i < ARRAY_SIZE (cases); i++)
    {
      size_t marked = 0, trials = cases[i].runs > NIGHTS ? 30 : TRIALS;
      for (size_t trial = 0; trial < trials; trial++)
        marked += find_marks (&seed, cases[i]).count > 0;
      printf ("  %zu of %zu series of noise are marked\n", marked, trials);
      CHECK (marked <= 1 + trials * 2 / 100);
    }
}

/* Return the percentage of trials with one mark, within SLACK of its place. */
static size_t
percent_found (struct history history, enum trend trend, size_t slack)
{
  uint64_t seed = 3;
  size_t found = 0;
  for (size_t trial = 0; trial < TRIALS; trial++)
    {
      struct marks marks = find_marks (&seed, history);
      found += marks.count == 1 && marks.verdict.trend == trend
               && marks.first + slack >= history.first
               && marks.first <= history.first + slack
               && marks.verdict.is_outlier == (history.end < history.runs);
    }
  printf ("  %zu of %d changes are found\n", found, TRIALS);
  return found * 100 / TRIALS;
}

static void
a_change_is_marked_once_where_it_began (void)
{
  struct history large = { NIGHTS, 70, 0.03, 1, 40, NIGHTS },
                 small = { NIGHTS, 70, 0.03, 0.3, 40, NIGHTS },
                 faster = { NIGHTS, 3000, 0.03, -0.2, 20, NIGHTS },
                 latest = { NIGHTS, 3000, 0.01, 0.15, NIGHTS - 1, NIGHTS };
  CHECK (percent_found (large, TREND_SLOWER, 0) >= 97);
  CHECK (percent_found (small, TREND_SLOWER, 2) >= 90);
  CHECK (percent_found (faster, TREND_FASTER, 0) >= 97);
  CHECK (percent_found (latest, TREND_SLOWER, 0) >= 97);
}

static void
one_slow_run_is_not_followed_by_a_faster_one (void)
{
  struct history once = { NIGHTS, 70, 0.03, 1.5, 40, 41 };
  CHECK (percent_found (once, TREND_SLOWER, 0) >= 97);
}

int
main (void)
{
  RUN (paths_may_differ_in_dates_and_numbers);
  RUN (most_functions_must_be_shared);
  RUN (dates_give_the_order_unless_they_are_of_a_copy);
  RUN (a_shuffled_copy_is_put_in_order);
  RUN (noise_is_seldom_marked);
  RUN (a_change_is_marked_once_where_it_began);
  RUN (one_slow_run_is_not_followed_by_a_faster_one);
  return 0;
}
