/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The overview's series, their order and their changes, on simulated runs.  */

#include "batch/overview/runs.h"
#include "simulated_samples.h"

enum
{
  DAY = 86400,
  NIGHTS = 60,
  TRIALS = 200
};

/* The runs at the space-separated PATHS are GAP seconds apart, and CUSTOM is
   the value of --series.  EXPECTED has each series as the indexes of its runs,
   such as "02 1".  "=" follows a run that shares its name, and "?" one that is
   in no certain order.  */
static void
check_paths (const char *custom, const char *paths, time_t gap,
             const char *expected)
{
  CLEANUP (name_rule_deinit) struct name_rule rule = { 0 };
  CLEANUP (runs_deinit) struct runs runs = { 0 };
  CHECK (!name_rule_init (&rule, custom));
  AUTO_FREE char *copy = xstrdup (paths);
  for (char *rest = copy, *path; (path = strsep (&rest, " "));)
    {
      struct run run = { .path = xstrdup (path),
                         .origin.size = runs.count,
                         .origin.date.tv_sec = gap * (time_t)runs.count };
      run_name_init (&run.name, &rule, rule.part, path);
      VECTOR_PUSH (&runs, run);
    }
  AUTO_VECTOR series_list list = { 0 };
  CLEANUP (text_list_deinit) text_list texts = { 0 };
  series_list_init (&list, &runs, &rule);
  VECTOR_FOR_EACH (series, &list)
    {
      char text[32] = "", *end = text;
      VECTOR_FOR_EACH (run, series)
        {
          *end++ = (char)('0' + run->origin.size);
          if (run->obstacle)
            *end++ = run->obstacle == OBSTACLE_NO_ORDER ? '?' : '=';
        }
      text_list_add (&texts, "%s", text);
    }
  text_list_sort_unique (&texts);
  AUTO_FREE char *found = text_list_join (&texts, " ");
  if (strcmp (found, expected) != 0)
    fprintf (stderr, "%s: got %s, not %s\n", paths, found, expected);
  CHECK (strcmp (found, expected) == 0);
}

static void
a_date_names_the_run (void)
{
  check_paths (NULL, "2025-07-02/n1 2025-07-02/n2 2025-07-01/n1 20250703/n2",
               DAY, "13 20");
  check_paths (NULL, "j4/2025-07-01/g j8/2025-07-01/g j4/2025-07-02/g", DAY,
               "02 1");
  check_paths (NULL, "2025-07-02/app-2025-07-02 2025-07-01/app-2025-07-01", 0,
               "10");
  check_paths (NULL,
               "20251231T2300Z/g 2025-12-31_02-00-59/g 2025-12-30/g "
               "2025-12-31T12:00:00+01:00/g 202512311300/g",
               0, "21340");
  check_paths (NULL, "1/g 2/g v1.9/g 30-06-2025/g 01-07-2025/g 2025-13-01/g",
               DAY, "0 1 2 3 4 5");
}

static void
a_hash_may_follow_the_date (void)
{
  check_paths (NULL,
               "2025-07-03-3fa9c1e/g 2025-07-01_1234567/g 2025-07-02/g "
               "2025-07-04-0200-g00c1d22aa/g",
               0, "1203");
  check_paths (NULL, "2025-07-01-fffffff/g 2025-07-01-aaaaaaa/g", 10, "01");
  check_paths (NULL, "2025-07-01-fffffff/g 2025-07-01-aaaaaaa/g 2025-07-02/g",
               0, "1?0?2");
  check_paths (NULL,
               "2025-07-01/1000000/g 2025-07-01/4000000/g "
               "2025-07-02/1000000/g 2025-07-02/4000000/g",
               DAY, "02 13");
}

static void
a_size_after_the_date_is_no_time (void)
{
  check_paths (NULL,
               "2025-07-01_1024/g 2025-07-01_2048/g "
               "2025-07-02_1024/g 2025-07-02_2048/g",
               DAY, "02 13");
  check_paths (NULL,
               "2025-07-01_0200/g 2025-07-01_1437/g "
               "2025-07-02_0200/g 2025-07-03_0201/g",
               0, "0123");
  check_paths (NULL,
               "2025-07-01T0200/g 2025-07-01T1400/g "
               "2025-07-02T0200/g 2025-07-02T1400/g",
               0, "0123");
}

static void
process_ids_and_containers_are_ignored (void)
{
  check_paths (NULL, "2025-07-01/g.977 2025-07-02/g.31.gz 2025-07-03/g", DAY,
               "012");
  check_paths (NULL, "2025-07-01/g.7 2025-07-01/g.8 2025-07-02/g.9", DAY,
               "0=1=2");
  check_paths (NULL,
               "a/2025-07-05/g a/to-2025-07-09.tar.gz/2025-07-01/g "
               "a/2025-07-02.zip/g a/2025-07-03/job7.tgz/g "
               "a/old.tar/2025-07-04.tgz/2025-07-04/g",
               0, "12340");
  check_paths (NULL, "2025-07-01/g.process1 2025-07-01/g.process2", 0, "0 1");
}

static void
the_user_may_say_what_names_the_run (void)
{
  check_paths ("build-[0-9]+", "build-10/n1 build-9/n1 build-9/n2", DAY,
               "10 2");
  check_paths ("^[0-9]+", "10/n1 9/n1 9/n2", DAY, "10 2");
  check_paths ("[0-9]*", "g.10 g.9", DAY, "10");
  check_paths ("v[^/]*", "v2.0/g v1.10/g v1.9.1-4-g3fa9c1e/g v1.9/g", 0,
               "3210");
  check_paths ("^[^/]+", "2026/g 2025-07-01/g", 10, "01");
  check_paths ("20../../..", "2026/01/01/g 2025/12/31/g", 0, "10");
}

static void
other_names_go_by_the_files_dates (void)
{
  const char *const paths[]
      = { "bc01d22/g 9fa9c1e/g 0123456/g", "30-06-2025/g 01-07-2025/g 0/g",
          "12.30.25/g 12.31.25/g 01.01.26/g",
          "30062025/g 01072025/g 02072025/g", "wed/g thu/g fri/g" };
  for (size_t i = 0; i < ARRAY_SIZE (paths); i++)
    check_paths ("^[^/]+", paths[i], 10, "012");
  check_paths ("^[^/]+", "30-06-2025/g 01-07-2025/g", 1, "0?1?");
}

/* From the run FIRST up to END, the hottest function takes EXTRA more of the
   usual total.  */
struct history
{
  size_t runs;
  double samples, machine_noise, extra;
  size_t first, end;
};

/* All but the count are of the first run that is marked.  */
struct marks
{
  size_t count, first;
  enum trend trend;
  bool is_outlier;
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

static struct saved_table
random_table (uint64_t *seed, struct history history, size_t index)
{
  static const char *const names[]
      = { "a", "b", "c", "d", "e", "f", "g", "h" };
  struct saved_table table = { .json = json_object_new_object (),
                               .program = "app",
                               .unit = "seconds",
                               .runs = 1,
                               .calls = NAN,
                               .cpu_seconds = NAN,
                               .sample_value = 1 };
  double speed = 1 + history.machine_noise * random_normal (seed);
  for (size_t i = 0; i < ARRAY_SIZE (names); i++)
    {
      double share = ldexp (1, -1 - (int)i);
      if (i == 0 && index >= history.first && index < history.end)
        share += history.extra;
      double self = random_samples (seed, history.samples * share * speed);
      if (self > 0)
        VECTOR_PUSH (&table.functions,
                     (struct saved_function){ .name = names[i],
                                              .key = names[i],
                                              .unmeasured_calls = xstrdup (""),
                                              .self = self,
                                              .calls = NAN });
      table.total += self;
    }
  return table;
}

static void
count_mark (void *data, const struct run *run, const struct outcome *outcome)
{
  struct marks *marks = data;
  CHECK (run->obstacle == OBSTACLE_NONE);
  if (outcome->verdict.trend != TREND_NONE && marks->count++ == 0)
    *marks = (struct marks){ 1, run->origin.size, outcome->verdict.trend,
                             outcome->is_outlier };
}

static struct marks
find_marks (uint64_t *seed, struct history history)
{
  CLEANUP (runs_deinit) struct runs runs = { 0 };
  CLEANUP (name_cache_deinit) struct name_cache names = { 0 };
  for (size_t i = 0; i < history.runs; i++)
    VECTOR_PUSH (&runs,
                 (struct run){ .path = xstrdup ("g"),
                               .origin.size = i,
                               .table = random_table (seed, history, i) });
  struct marks marks = { 0 };
  changes_find (&(struct series){ runs.items, runs.count }, "", &names,
                count_mark, &marks);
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
      found += marks.count == 1 && marks.trend == trend
               && marks.first + slack >= history.first
               && marks.first <= history.first + slack
               && marks.is_outlier == (history.end < history.runs);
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
  RUN (a_date_names_the_run);
  RUN (a_hash_may_follow_the_date);
  RUN (a_size_after_the_date_is_no_time);
  RUN (process_ids_and_containers_are_ignored);
  RUN (the_user_may_say_what_names_the_run);
  RUN (other_names_go_by_the_files_dates);
  RUN (noise_is_seldom_marked);
  RUN (a_change_is_marked_once_where_it_began);
  RUN (one_slow_run_is_not_followed_by_a_faster_one);
  return 0;
}
