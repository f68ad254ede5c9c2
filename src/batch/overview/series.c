/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which runs repeat one another, and in what order they ran.  */

#include "base/ascii.h"
#include "base/sort.h"
#include "batch/overview/runs.h"

#define DIGITS "0123456789"

enum
{
  /* Copying gives files dates that are this many seconds apart, or fewer.  It
     may also pause between two files, for up to the second figure.  */
  COPY_SECONDS = 1,
  PAUSE_SECONDS = 59
};

/* Name each run anew by PART, if its pattern is among PATTERNS or, with
   IS_EXCEPTION, if it is not.  */
static void
name_anew (struct runs *runs, const struct name_rule *rule,
           enum path_part part, const struct map *patterns, bool is_exception)
{
  VECTOR_FOR_EACH (run, runs)
    if (!map_find_text (patterns, run->name.pattern) == is_exception
        && strlen (run->name.text) > strlen ("2025-03-10"))
      {
        run_name_deinit (&run->name);
        run_name_init (&run->name, rule, part, run->path);
      }
}

/* A commit hash may happen to have only digits, but so has a benchmark's size.
   It is a hash if, in another run of the series, that part has a letter.  */
static void
tell_sizes_from_hashes (struct runs *runs, const struct name_rule *rule)
{
  CLEANUP (map_deinit) struct map hashed = { 0 };
  VECTOR_FOR_EACH (run, runs)
    if (strpbrk (run->name.text, "abcdefg"))
      map_insert_text (&hashed, run->name.pattern);
  name_anew (runs, rule, PART_DATE, &hashed, true);
}

/* In 2025-03-10_1024, the last digits may be a time or a size.  If two
   days have the same two such numbers, one series would be a guess.  RUNS are
   sorted.  */
static void
tell_sizes_from_times (struct runs *runs, const struct name_rule *rule)
{
  CLEANUP (map_deinit) struct map pairs = { 0 };
  CLEANUP (map_deinit) struct map sized = { 0 };
  for (size_t i = 1; i < runs->count; i++)
    {
      const struct run_name *a = &runs->items[i - 1].name,
                            *b = &runs->items[i].name;
      size_t day = strlen (a->text);
      while (day && is_digit (a->text[day - 1]))
        day--;
      if (!day || !strchr ("-_", a->text[day - 1])
          || strlen (a->text + day) < strlen ("HHMM")
          || strcmp (a->pattern, b->pattern) != 0
          || strncmp (a->text, b->text, day) != 0
          || strcmp (a->text, b->text) == 0)
        continue;
      AUTO_FREE char *pair
          = concat (a->text + day, b->text + day, "\n", a->pattern, NULL);
      if (map_find_text (&pairs, pair))
        map_insert_text (&sized, a->pattern);
      map_insert_text (&pairs, pair);
    }
  name_anew (runs, rule, PART_DAY, &sized, false);
}

static int
compare_runs (const void *first, const void *second)
{
  const struct run *a = first, *b = second;
  time_t x = a->origin.date.tv_sec, y = b->origin.date.tv_sec;
  int order = strcmp (a->name.pattern, b->name.pattern);
  if (!order)
    order = strverscmp (a->name.order_key, b->name.order_key);
  if (!order)
    order = (x > y) - (x < y);
  if (!order)
    order = strverscmp (a->path, b->path);
  /* The present experiment has the number 0, which wraps round.  */
  return order ? order
               : compare_u64 (a->origin.earlier - 1, b->origin.earlier - 1);
}

/* Unless all names of SERIES are of one kind, only the files' dates count.  */
static void
check_order_keys (struct series *series)
{
  const char *first = series->items->name.order_key;
  size_t length = strcspn (first, DIGITS);
  bool is_one_kind = *first;
  VECTOR_FOR_EACH (run, series)
    is_one_kind &= strcspn (run->name.order_key, DIGITS) == length
                   && strncmp (run->name.order_key, first, length) == 0;
  if (is_one_kind)
    return;
  VECTOR_FOR_EACH (run, series)
    *run->name.order_key = '\0';
  qsort (series->items, series->count, sizeof *series->items, compare_runs);
}

/* Runs that overwrote one profile have one name too, but ran in turn.  A rank
   that failed still shows that the other is only part of a job.  */
static void
find_shared_names (struct series *series)
{
  /* A value is the only path that has the name, or NULL.  */
  CLEANUP (map_deinit) struct map names = { 0 };
  VECTOR_FOR_EACH (run, series)
    {
      size_t known = names.entries.count;
      struct map_entry *entry = map_insert_text (&names, run->name.text);
      bool is_only = entry->number == known
                     || (entry->value && !strcmp (entry->value, run->path));
      entry->value = is_only ? run->path : NULL;
    }
  VECTOR_FOR_EACH (run, series)
    if (!run->obstacle && !map_find_text (&names, run->name.text)->value)
      run->obstacle = OBSTACLE_SHARED_NAME;
}

/* Whether only its date puts RUN after the one before, by at most SECONDS.  */
static bool
follows_closely (const struct run *run, uint64_t seconds)
{
  return strcmp (run[-1].name.order_key, run->name.order_key) == 0
         && strcmp (run[-1].path, run->path) != 0
         && (uint64_t)run->origin.date.tv_sec
                    - (uint64_t)run[-1].origin.date.tv_sec
                <= seconds;
}

static void
find_copied_dates (struct series *series)
{
  struct run *last = VECTOR_LAST (series);
  for (struct run *run = series->items, *end; run <= last;)
    {
      bool is_copied = false;
      for (end = run + 1; end <= last && follows_closely (end, PAUSE_SECONDS);
           end++)
        is_copied |= follows_closely (end, COPY_SECONDS);
      for (; run < end; run++)
        if (is_copied && !run->obstacle)
          run->obstacle = OBSTACLE_NO_ORDER;
    }
}

void
series_list_init (series_list *list, struct runs *runs,
                  const struct name_rule *rule)
{
  if (rule->part == PART_DATE_AND_HASH)
    {
      tell_sizes_from_hashes (runs, rule);
      VECTOR_QSORT (runs, compare_runs);
      tell_sizes_from_times (runs, rule);
    }
  VECTOR_QSORT (runs, compare_runs);
  VECTOR_FOR_EACH (run, runs)
    if (list->count && strcmp (run[-1].name.pattern, run->name.pattern) == 0)
      VECTOR_LAST (list)->count++;
    else
      VECTOR_PUSH (list, (struct series){ run, 1 });
  VECTOR_FOR_EACH (series, list)
    {
      check_order_keys (series);
      find_shared_names (series);
      find_copied_dates (series);
    }
}
