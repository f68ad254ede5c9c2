/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "batch/overview/runs.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "base/file.h"
#include "base/sort.h"
#include "base/staging.h"

static void
run_deinit (struct run *run)
{
  free (run->path);
  free (run->experiment);
  origin_deinit (&run->origin);
  run_name_deinit (&run->name);
  saved_table_deinit (&run->table);
}

void
runs_deinit (struct runs *runs)
{
  VECTOR_FOR_EACH (run, runs)
    run_deinit (run);
  free (runs->items);
}

static int
compare_values (const void *first, const void *second)
{
  const struct saved_function *a = first, *b = second;
  return a->self != b->self ? (a->self < b->self ? 1 : -1)
                            : strcmp (a->name, b->name);
}

/* In place of a table, version 2.0 stored microseconds or events for each
   short name.  It did not store the rate.  Unless the times show the usual
   100 Hz, the smallest value counts as a sample, which overstates the noise.
 */
static void
read_summary (const char *path, struct saved_table *table)
{
  AUTO_JSON json_object *summary = json_object_from_file (path);
  json_object *program = json_object_object_get (summary, "program"),
              *counter = json_object_object_get (summary, "counter"),
              *functions = json_object_object_get (summary, "functions");
  if (!program || !counter
      || !json_object_is_type (functions, json_type_object))
    return;
  bool is_time = !*json_object_get_string (counter);
  *table = (struct saved_table){
    .json = json_object_get (summary),
    .program = json_object_get_string (program),
    .unit = is_time ? "seconds" : json_object_get_string (counter),
    .runs = 1,
    .cpu_seconds = NAN
  };
  bool is_usual_rate = is_time;
  json_object_object_foreach (functions, name, value)
  {
    double self = (double)json_object_get_uint64 (value) / (is_time ? 1e6 : 1);
    VECTOR_PUSH (&table->functions,
                 (struct saved_function){ .name = name,
                                          .key = name,
                                          .unmeasured_calls = xstrdup (""),
                                          .self = self,
                                          .calls = NAN });
    table->total += self;
    is_usual_rate &= json_object_get_uint64 (value) % 10000 == 0;
  }
  VECTOR_QSORT (&table->functions, compare_values);
  table->sample_value = is_time ? 0.01 : 0;
  if (!is_usual_rate && table->functions.count)
    table->sample_value
        = fmax (table->sample_value, VECTOR_LAST (&table->functions)->self);
}

void
run_read_table (struct run *run, const char *tree, struct name_cache *names)
{
  if (run->table.json || !run->experiment)
    return;
  AUTO_FREE char *path = concat (tree, "/", run->experiment, NULL);
  struct error *err
      = saved_table_read (&run->table, path, SAVED_SAMPLED, names);
  if (err)
    {
      AUTO_FREE char *summary = concat (path, "/" SUMMARY_FILE, NULL);
      run_drop_table (run);
      read_summary (summary, &run->table);
    }
  error_free (err);
  /* A function that was not read may still have been called.  */
  run->table.calls = NAN;
}

void
run_drop_table (struct run *run)
{
  saved_table_deinit (&run->table);
  run->table = (struct saved_table){ 0 };
}

/* Whether PATH exists, or lies within a file.  */
static bool
find_file (const char *path, time_t *date)
{
  AUTO_FREE char *file = xstrdup (path);
  struct stat status = { 0 };
  while (lstat (file, &status) != 0)
    if (errno == ENOTDIR)
      *strrchr (file, '/') = '\0';
    else if (errno == ENOENT)
      return false;
    else
      break;
  *date = status.st_mtime;
  return true;
}

char *
profile_locate (const char *tree, const char *path, time_t *date)
{
  const int starts[] = { (int)(lbasename (tree) - tree), (int)strlen ("/") };
  for (size_t i = 0; i < ARRAY_SIZE (starts); i++)
    {
      char *place = xasprintf ("%.*s%s", starts[i], tree, path);
      if (find_file (place, date))
        return place;
      free (place);
    }
  return NULL;
}

/* PLACE leads to the folder, and NAME is its path in the tree.  After a crash
   that may be all that is known, until the profile is converted again.  */
static void
add_experiment (struct runs *runs, const char *tree, const char *place,
                const char *name)
{
  struct run run = { 0 };
  AUTO_CLOSE int dir = open (place, O_PATH | O_DIRECTORY);
  if ((!origin_read (&run.origin, dir, place) && errno == ENOENT)
      || (!run.origin.source && run.origin.earlier))
    {
      origin_deinit (&run.origin);
      return;
    }
  const char *source = run.origin.source ? run.origin.source : name;
  source += *source == '/';
  AUTO_FREE char *found = profile_locate (tree, source, &(time_t){ 0 });
  AUTO_FREE char *process = xasprintf (".process%zu", run.origin.process);
  run.path = concat (source, run.origin.process ? process : "", NULL);
  run.experiment = xstrdup (name);
  run.has_page = faccessat (dir, PAGE_FILE, F_OK, 0) == 0;
  run.has_profile = found;
  VECTOR_PUSH (runs, run);
}

/* The first of several copies of a run is the one to show.  */
static int
compare_copies (const void *first, const void *second)
{
  const struct run *a = first, *b = second;
  int order = b->has_profile - a->has_profile;
  /* The present experiment has the number 0, which wraps round.  */
  if (!order)
    order = compare_u64 (b->origin.earlier - 1, a->origin.earlier - 1);
  if (!order)
    order = b->has_page - a->has_page;
  if (!order)
    order = compare_u64 (strlen (a->path), strlen (b->path));
  return order ? order : strcmp (a->experiment, b->experiment);
}

/* Return whether the profile of RUN has been SEEN with this PLACE and DATE.
   Versions 1.0 and 2.0 did not record its content.  */
static bool
is_seen (struct map *seen, const struct run *run, const char *place,
         struct timespec date)
{
  const struct origin *origin = &run->origin;
  AUTO_FREE char *any
      = xasprintf ("%s\n%s\n%s\n%" PRIu64 " %jd.%ld", place, run->name.text,
                   lbasename (run->path), origin->size, (intmax_t)date.tv_sec,
                   date.tv_nsec);
  AUTO_FREE char *exact = xasprintf ("%s %" PRIx64, any, origin->content);
  bool found = map_find_text (seen, origin->content ? exact : any);
  map_insert_text (seen, any);
  map_insert_text (seen, exact);
  return found;
}

/* Separate runs can have equal profiles, so more than those must agree.  */
static bool
is_copy (struct map *seen, const struct run *run)
{
  struct timespec date = run->origin.date, none = { 0 };
  bool is_converted_again
      = is_seen (seen, run, run->path, run->origin.content ? none : date);
  bool is_moved = is_seen (seen, run, "", date) && !run->has_profile;
  /* A tar file keeps only whole seconds.  */
  date.tv_nsec = 0;
  AUTO_FREE char *series = concat ("\n", run->name.pattern, NULL);
  bool is_packed = is_seen (seen, run, series, date);
  return is_converted_again || is_moved || is_packed;
}

static void
drop_copies (struct runs *runs)
{
  CLEANUP (map_deinit) struct map seen = { 0 };
  VECTOR_QSORT (runs, compare_copies);
  size_t count = 0;
  VECTOR_FOR_EACH (run, runs)
    if (is_copy (&seen, run))
      run_deinit (run);
    else
      runs->items[count++] = *run;
  runs->count = count;
}

/* A failure without a file is from this batch.  */
static void
add_remarks (struct runs *runs, const char *tree, const struct name_rule *rule,
             json_object *remarks)
{
  CLEANUP (map_deinit) struct map paths = { 0 };
  VECTOR_RESERVE (runs, (size_t)json_object_object_length (remarks));
  VECTOR_FOR_EACH (run, runs)
    if (!run->origin.earlier || !map_find_text (&paths, run->path))
      map_insert_text (&paths, run->path)->value = run;
  json_object_object_foreach (remarks, path, remark)
  {
    AUTO_FREE char *shown = text_printable (path);
    const struct map_entry *stored = map_find_text (&paths, shown);
    if (stored)
      ((struct run *)stored->value)->remark = remark;
    if (stored || !json_object_is_type (remark, json_type_string))
      continue;
    struct run run = { .path = xstrdup (shown),
                       .origin.date.tv_sec = time (NULL),
                       .remark = remark,
                       .obstacle = OBSTACLE_FAILED };
    free (profile_locate (tree, path, &run.origin.date.tv_sec));
    run_name_init (&run.name, rule, rule->part, run.path);
    VECTOR_PUSH (runs, run);
  }
}

struct error *
runs_init (struct runs *runs, const char *tree, const struct name_rule *rule,
           json_object *remarks)
{
  FTS *walk = fts_open ((char *[]){ (char *)tree, NULL },
                        FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
  if (!walk)
    return error_errno ("%s", tree);
  size_t top = strlen (tree) + !has_suffix (tree, "/");
  for (FTSENT *entry; (entry = fts_read (walk));)
    {
      if (entry->fts_info != FTS_D || entry->fts_level == 0)
        continue;
      bool is_experiment = has_suffix (entry->fts_name, EXPERIMENT_SUFFIX);
      if (is_experiment)
        add_experiment (runs, tree, entry->fts_path, entry->fts_path + top);
      if (is_experiment || has_prefix (entry->fts_name, OWN_PREFIX))
        fts_set (walk, entry, FTS_SKIP);
    }
  fts_close (walk);
  VECTOR_FOR_EACH (run, runs)
    run_name_init (&run->name, rule, rule->part, run->path);
  drop_copies (runs);
  add_remarks (runs, tree, rule, remarks);
  return NULL;
}
