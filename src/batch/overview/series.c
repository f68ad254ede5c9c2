#include "batch/overview/series.h"

#include <regex.h>

#include "base/ascii.h"
#include "base/bytebuf.h"
#include "base/sort.h"

#define MONTH "(0[1-9]|1[0-2])"
#define TIME "[-_T ]?[0-2][0-9]([-_:.]?[0-5][0-9]){1,2}"

/* A day, perhaps with its time; or the month or year of a folder.  */
#define DATE                                                                  \
  "20[0-4][0-9]([-_./]?" MONTH "[-_./]?[0-3][0-9](" TIME ")?|-" MONTH "|/)"

/* Commits, months and weekdays count as numbers, though they do not sort.  */
#define NUMERAL                                                               \
  "([0-9]+|\\<(g?[0-9a-f]{7,}|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|"   \
  "dec|mon|tue|wed|thu|fri|sat|sun)\\>)"
#define NUMBER NUMERAL "([-_.:]" NUMERAL ")*"

enum
{
  DAY_DIGITS = sizeof "YYYYMMDD" - 1,

  /* Dates that are closer than this many seconds may be those of a copy.
     Where paths give no order, only dates that no run could have are given
     up.  */
  COPY_SECONDS = 60,
  QUICK_COPY_SECONDS = 2
};

/* A run on its way into a series.  */
struct placed_run
{
  const struct run *run;
  const struct map_entry *narrow, *wide, *group; /* Keys; see place_run.  */
  uint64_t day; /* The one in its path, as YYYYMMDD; or 0.  */
  bool is_unordered;
};

typedef VECTOR (struct placed_run) placed_list;

struct matcher
{
  regex_t date, number;
  struct map keys; /* A value is the only run that has the key, or NULL.  */
};

/* Return TEXT with "*" for each match of REGEX.  */
static char *
mask (const regex_t *regex, const char *text)
{
  struct bytebuf out = { 0 };
  for (regmatch_t match; regexec (regex, text, 1, &match, 0) == 0;
       text += match.rm_eo)
    bytebuf_printf (&out, "%.*s*%s", (int)match.rm_so, text,
                    text[match.rm_eo - 1] == '/' ? "/" : "");
  bytebuf_string (&out, text);
  return (char *)out.data;
}

/* Return the first whole date in PATH, as YYYYMMDD; or 0.  */
static uint64_t
find_day (const regex_t *date, const char *path)
{
  for (regmatch_t match; regexec (date, path, 1, &match, 0) == 0;
       path += match.rm_eo)
    {
      uint64_t day = 0, digits = 0;
      for (regoff_t i = match.rm_so; i < match.rm_eo; i++)
        if (is_digit (path[i]) && digits++ < DAY_DIGITS)
          day = day * 10 + (uint64_t)(path[i] - '0');
      if (digits >= DAY_DIGITS)
        return day;
    }
  return 0;
}

/* The key starts with the line of its PATTERN.  */
static const struct map_entry *
insert_key (struct matcher *matcher, const struct run *run,
            const char *pattern)
{
  AUTO_FREE char *program = mask (&matcher->number, lbasename (run->program));
  AUTO_FREE char *key = xasprintf ("%s\n%s\n%s\n%d", pattern, program,
                                   run->counter, run->sample_value > 0);
  size_t known = matcher->keys.entries.count;
  struct map_entry *entry = map_insert_text (&matcher->keys, key);
  entry->value = entry->number == known ? (void *)run : NULL;
  return entry;
}

/* A number that recurs, as in "n100.gmon" in each night's folder, is part of a
   name.  So the narrow key masks only the date or, without one, the numbers of
   the folders.  The wide key masks all, for runs that would else be alone.  */
static struct placed_run
place_run (struct matcher *matcher, const struct run *run)
{
  const char *path = run->series_path, *file = lbasename (path);
  struct placed_run placed
      = { .run = run, .day = find_day (&matcher->date, path) };
  AUTO_FREE char *folder = xstrndup (path, (size_t)(file - path));
  AUTO_FREE char *start = placed.day ? mask (&matcher->date, path)
                                     : mask (&matcher->number, folder);
  AUTO_FREE char *narrow = concat (start, placed.day ? "" : file, NULL);
  AUTO_FREE char *wide = mask (&matcher->number, path);
  placed.narrow = insert_key (matcher, run, narrow);
  placed.wide = strcmp (narrow, wide) == 0 ? placed.narrow
                                           : insert_key (matcher, run, wide);
  return placed;
}

static int
compare_paths (const void *first, const void *second)
{
  const struct placed_run *a = first, *b = second;
  return strverscmp (a->run->series_path, b->run->series_path);
}

static int
compare_dates (const void *first, const void *second)
{
  const struct placed_run *a = first, *b = second;
  int order = compare_u64 (a->group->number, b->group->number);
  if (!order)
    order = compare_u64 (a->day, b->day);
  if (!order)
    order = (a->run->date > b->run->date) - (a->run->date < b->run->date);
  return order ? order : compare_paths (a, b);
}

/* Whether the paths of A and B differ only in digits, and so have an order. */
static bool
have_order (const struct placed_run *a, const struct placed_run *b)
{
  for (const char *x = a->run->series_path, *y = b->run->series_path;;
       x++, y++)
    {
      x += strspn (x, "0123456789-_.:");
      y += strspn (y, "0123456789-_.:");
      if (*x != *y || !*x)
        return *x == *y;
    }
}

/* Whether the dates of A and the next run B may be those of a copy.  */
static bool
are_too_close (const struct placed_run *a, const struct placed_run *b)
{
  uint64_t gap = (uint64_t)b->run->date - (uint64_t)a->run->date;
  return a->group == b->group && a->day == b->day
         && gap < (have_order (a, b) ? COPY_SECONDS : QUICK_COPY_SECONDS);
}

/* Files named PREFIX.PID that were written within one run's time may be the
   ranks of a single job.  Dates are rounded down to seconds.  */
static bool
may_be_ranks (const struct run *a, const struct run *b)
{
  size_t length = strlen (a->series_path);
  while (length && is_digit (a->series_path[length - 1]))
    length--;
  return length && a->series_path[length - 1] == '.' && !*a->counter
         && strncmp (a->series_path, b->series_path, length) == 0
         && ((double)b->date - (double)a->date + 1) * 1e6 < b->total;
}

/* Sort by group and by date, and where dates are too close, by path.  */
static void
sort_runs (placed_list *list)
{
  VECTOR_QSORT (list, compare_dates);
  struct placed_run *runs = list->items;
  for (size_t first = 0, end; first < list->count; first = end)
    {
      for (end = first + 1;
           end < list->count && are_too_close (&runs[end - 1], &runs[end]);
           end++)
        runs[end].is_unordered
            = !have_order (&runs[end - 1], &runs[end])
              || may_be_ranks (runs[end - 1].run, runs[end].run);
      qsort (&runs[first], end - first, sizeof *runs, compare_paths);
    }
}

/* Unrelated programs share main, mcount and the functions of the system.  A
   Fortran module's own functions also start with underscores.  */
static bool
is_distinctive (const char *function)
{
  function += *function == '.';
  return (*function != '_' || strstr (function, "_MOD_")) && *function != '<'
         && !has_prefix (function, "std::") && !strchr (function, '@')
         && !strstr (function, "mcount") && strcmp (function, "main") != 0;
}

typedef VECTOR (uint32_t) function_set;

struct function_state
{
  bool is_distinctive;
  size_t run;    /* The latest that has it, counted from 1; or 0.  */
  size_t series; /* That run's.  */
};

/* Splits the groups of runs into series, by their functions.  */
struct splitter
{
  series_list *list;
  struct function_state *functions;
  size_t run;         /* The present one, counted from 1.  */
  size_t group_start; /* The first series of its group.  */
  size_t previous;    /* The series of the run before it.  */
};

/* Samples hit a different few functions in each run, so the called ones are
   used if there are any.  */
static void
list_functions (const struct splitter *splitter, const struct run *run,
                function_set *set)
{
  bool has_calls = run->called.count > 0;
  for (size_t i = 0; i < (has_calls ? run->called.count : run->sampled.count);
       i++)
    {
      uint32_t function
          = has_calls ? run->called.items[i] : run->sampled.items[i].function;
      if (splitter->functions[function].is_distinctive)
        VECTOR_PUSH (set, function);
    }
}

/* Whether RUN, which has COUNT functions, repeats the last run of SERIES.  */
static bool
continues (const struct splitter *splitter, const struct run *run,
           size_t count, size_t series)
{
  const struct run *last = *VECTOR_LAST (&splitter->list->items[series].runs);
  AUTO_VECTOR function_set others = { 0 };
  list_functions (splitter, last, &others);
  size_t shared = 0;
  VECTOR_FOR_EACH (function, &others)
    shared += splitter->functions[*function].run == splitter->run;
  if (run->called.count && last->called.count && count + others.count > 0)
    return 2 * shared > max_u64 (count, others.count);
  /* A list is incomplete, or both are empty.  A report has no program.  */
  return 2 * shared > min_u64 (count, others.count)
         || (*run->program == '/'
             && strcmp (run->program, last->program) == 0);
}

/* Only the series in which its functions ran last are candidates, so that many
   programs in one group take no quadratic time.  */
static size_t
find_series (struct splitter *splitter, const struct run *run)
{
  AUTO_VECTOR function_set set = { 0 };
  CLEANUP (map_deinit) struct map candidates = { 0 };
  list_functions (splitter, run, &set);
  VECTOR_FOR_EACH (function, &set)
    {
      struct function_state *state = &splitter->functions[*function];
      if (state->run)
        map_insert (&candidates, &state->series, sizeof state->series);
      state->run = splitter->run;
    }
  map_insert (&candidates, &splitter->previous, sizeof splitter->previous);

  size_t found = splitter->list->count;
  VECTOR_FOR_EACH (entry, &candidates.entries)
    {
      size_t series;
      memcpy (&series, (*entry)->key, sizeof series);
      if (series >= splitter->group_start && series < found
          && continues (splitter, run, set.count, series))
        found = series;
    }
  VECTOR_FOR_EACH (function, &set)
    splitter->functions[*function].series = found;
  return splitter->previous = found;
}

static void
split_groups (const placed_list *runs, const struct map *names,
              series_list *list)
{
  AUTO_FREE struct function_state *functions
      = XCNEWVEC (struct function_state, names->entries.count);
  VECTOR_FOR_EACH (name, &names->entries)
    functions[(*name)->number].is_distinctive = is_distinctive ((*name)->key);
  struct splitter splitter = { .list = list, .functions = functions };
  VECTOR_FOR_EACH (placed, runs)
    {
      if (splitter.run++ == 0 || placed->group != placed[-1].group)
        splitter.group_start = list->count;
      size_t series = find_series (&splitter, placed->run);
      const char *key = placed->group->key;
      if (series == list->count)
        VECTOR_PUSH (list, (struct series){ .pattern = xstrndup (
                                                key, strcspn (key, "\n")) });
      VECTOR_PUSH (&list->items[series].runs, placed->run);
      list->items[series].is_unordered |= placed->is_unordered;
    }
}

void
series_list_init (series_list *list, const struct runs *runs)
{
  struct matcher matcher = { 0 };
  if (regcomp (&matcher.date, DATE, REG_EXTENDED) != 0
      || regcomp (&matcher.number, NUMBER, REG_EXTENDED | REG_ICASE) != 0)
    xmalloc_failed (0);
  AUTO_VECTOR placed_list placed = { 0 };
  VECTOR_FOR_EACH (run, &runs->list)
    if (run->program)
      VECTOR_PUSH (&placed, place_run (&matcher, run));
  VECTOR_FOR_EACH (each, &placed)
    each->group = each->narrow->value ? each->wide : each->narrow;
  sort_runs (&placed);
  split_groups (&placed, &runs->functions, list);
  map_deinit (&matcher.keys);
  regfree (&matcher.date);
  regfree (&matcher.number);
}

void
series_list_deinit (series_list *list)
{
  VECTOR_FOR_EACH (series, list)
    {
      free (series->runs.items);
      free (series->pattern);
    }
  free (list->items);
}
