#include "batch/overview/runs.h"

#include <errno.h>
#include <fts.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>

#include "base/content.h"
#include "base/sort.h"
#include "base/staging.h"
#include "batch/experiment_page.h"
#include "experiment/experiment.h"

enum
{
  /* Enough for a path of which every byte is escaped, and the next lines.  */
  ORIGIN_HEAD_SIZE = 5 * PATH_MAX,

  /* Version 2.0 did not record the rate.  Nearly every writer has 100 Hz.  */
  USUAL_SAMPLE_MICROSECONDS = 10000
};

static void
run_deinit (struct run *run)
{
  free (run->name);
  free (run->experiment);
  free (run->series_path);
  free (run->program);
  free (run->counter);
  free (run->sampled.items);
  free (run->called.items);
}

void
runs_deinit (struct runs *runs)
{
  VECTOR_FOR_EACH (run, &runs->list)
    run_deinit (run);
  free (runs->list.items);
  map_deinit (&runs->functions);
}

static int
compare_values (const void *first, const void *second)
{
  const struct function_value *a = first, *b = second;
  return a->value != b->value ? (a->value < b->value ? 1 : -1)
                              : compare_u64 (a->function, b->function);
}

static const char *
text_member (json_object *object, const char *key)
{
  return json_object_get_string (json_object_object_get (object, key));
}

static void
read_functions (struct runs *runs, json_object *summary, struct run *run)
{
  json_object *functions = json_object_object_get (summary, "functions");
  json_object_object_foreach (functions, name, number)
  {
    struct function_value each
        = { map_insert_text (&runs->functions, name)->number,
            (double)json_object_get_uint64 (number) };
    VECTOR_PUSH (&run->sampled, each);
    run->total += each.value;
  }
  VECTOR_QSORT (&run->sampled, compare_values);
  for (const char *line = text_member (summary, "called"); line && *line;)
    {
      size_t length = strcspn (line, "\n");
      VECTOR_PUSH (&run->called,
                   map_insert (&runs->functions, line, length)->number);
      line += length + (line[length] == '\n');
    }
}

static void
read_summary (struct runs *runs, const char *experiment, struct run *run)
{
  AUTO_JSON json_object *summary = experiment_page_summary (experiment);
  if (!summary)
    return;
  run->program = xstrdup (text_member (summary, "program"));
  run->counter = xstrdup (text_member (summary, "counter"));
  run->date = json_object_get_int64 (json_object_object_get (summary, "date"));
  read_functions (runs, summary, run);

  json_object *value = json_object_object_get (summary, "sample_value");
  if (value)
    {
      double number = json_object_get_double (value);
      run->sample_value = number > 0 ? fmin (fmax (number, 1e-6), 0x1p63) : 0;
      run->naming = json_object_get_boolean (
                        json_object_object_get (summary, "inlined"))
                        ? NAMES_WITH_INLINED
                        : NAMES_OF_SYMBOLS;
    }
  else if (!*run->counter)
    run->sample_value = USUAL_SAMPLE_MICROSECONDS;
  else if (run->sampled.count)
    run->sample_value = VECTOR_LAST (&run->sampled)->value;
}

static uint64_t
origin_number (const char *origin, const char *key, int base)
{
  const char *line = strstr (origin, key);
  return line ? strtoull (line + strlen (key), NULL, base) : 0;
}

/* The experiment's own name may have been cut, but only it has the process. */
static char *
name_of (const char *origin, const char *experiment)
{
  AUTO_FREE char *place = xstrndup (
      experiment, strlen (experiment) - strlen (EXPERIMENT_SUFFIX));
  if (!has_prefix (origin, "source "))
    return text_printable (place);
  origin += strlen ("source ");
  origin += *origin == '/';
  AUTO_FREE char *source = xstrndup (origin, strcspn (origin, "\n"));
  const char *last = strrchr (lbasename (place), '.');
  bool has_process
      = last && has_prefix (last, ".process") && !has_suffix (source, last);
  AUTO_FREE char *name = concat (source, has_process ? last : "", NULL);
  return text_printable (name);
}

/* PATH leads to the folder, and NAME is its path in the tree.  */
static void
add_run (struct runs *runs, const char *path, const char *name)
{
  CLEANUP (bytebuf_deinit) struct bytebuf head = { 0 };
  AUTO_FREE char *file = concat (path, "/" ORIGIN_FILE, NULL);
  if (!content_peek (file, ORIGIN_HEAD_SIZE, &head))
    return;
  bytebuf_string (&head, "");
  const char *origin = (char *)head.data;
  struct run run
      = { .name = name_of (origin, name),
          .experiment = xstrdup (name),
          .date = (int64_t)origin_number (origin, "\nmodified ", 10),
          .size = origin_number (origin, "\nsize ", 10),
          .content = origin_number (origin, "\ncontent ", 16) };
  run.series_path = xstrdup (run.name);
  read_summary (runs, path, &run);
  VECTOR_PUSH (&runs->list, run);
}

/* Return the length of the file at the start of PATH, which is shortened.  */
static size_t
find_file (char *path, int64_t *date)
{
  struct stat status = { 0 };
  while (lstat (path, &status) != 0)
    if (errno == ENOTDIR)
      *strrchr (path, '/') = '\0';
    else if (errno == ENOENT)
      return 0;
    else
      break;
  *date = status.st_mtime;
  return strlen (path);
}

size_t
runs_find_file (const char *tree, const char *name, int64_t *date)
{
  const size_t starts[] = { (size_t)(lbasename (tree) - tree), strlen ("/") };
  for (size_t i = 0; i < ARRAY_SIZE (starts); i++)
    {
      AUTO_FREE char *path = xasprintf ("%.*s%s", (int)starts[i], tree, name);
      size_t length = find_file (path, date);
      if (length > starts[i])
        return length - starts[i];
    }
  return 0;
}

/* What the search for duplicates knows of a run.  */
struct copy
{
  struct run *run;
  bool exists, is_member, is_duplicate;
};

static char *
copy_key (const struct run *run, const char *path)
{
  return xasprintf ("%" PRId64 " %" PRIu64 " %s", run->date, run->size, path);
}

/* A page counts most, then that the profile exists, then that it is unpacked.
 */
static int
rank_of (const struct copy *copy)
{
  return 4 * (copy->run->program != NULL) + 2 * copy->exists
         + !copy->is_member;
}

/* If the two are one run, mark that of lower rank.  */
static void
merge_copies (struct copy *a, struct copy *b)
{
  const struct run *x = a->run, *y = b->run;
  if (a == b || a->is_duplicate || b->is_duplicate
      || (x->content && y->content
              ? x->content != y->content
              : x->program && y->program && x->total != y->total))
    return;
  bool keeps_a = rank_of (a) > rank_of (b);
  struct copy *kept = keeps_a ? a : b, *dropped = keeps_a ? b : a;
  dropped->is_duplicate = true;
  if (kept->is_member && !dropped->is_member)
    {
      free (kept->run->series_path);
      kept->run->series_path = xstrdup (dropped->run->series_path);
    }
}

/* Merge COPY with each of PATHS that is an end of its own path.  */
static void
merge_with_ends (struct copy *copy, const struct map *paths)
{
  for (const char *end = copy->run->name; end; end = strchr (end, '/'))
    {
      end += *end == '/';
      AUTO_FREE char *key = copy_key (copy->run, end);
      const struct map_entry *entry = map_find_text (paths, key);
      if (entry)
        merge_copies (copy, entry->value);
    }
}

static void
add_path (struct map *paths, struct copy *copy, const char *path)
{
  AUTO_FREE char *key = copy_key (copy->run, path);
  map_insert_text (paths, key)->value = copy;
}

/* Moving the tree changes the start of a run's path, and so does packing the
   run.  Separate runs can have equal files, so the rest of it must agree.  */
static void
drop_duplicates (struct runs *runs, const char *tree)
{
  CLEANUP (map_deinit) struct map names = { 0 };
  CLEANUP (map_deinit) struct map members = { 0 };
  size_t count = runs->list.count;
  AUTO_FREE struct copy *copies = XCNEWVEC (struct copy, count);
  for (size_t i = 0; i < count; i++)
    {
      struct run *run = &runs->list.items[i];
      size_t length = runs_find_file (tree, run->name, &(int64_t){ 0 });
      copies[i] = (struct copy){ .run = run,
                                 .exists = length > 0,
                                 .is_member = length && run->name[length] };
      add_path (&names, &copies[i], run->name);
      if (copies[i].is_member)
        add_path (&members, &copies[i], run->name + length + 1);
    }
  for (size_t i = 0; i < count; i++)
    merge_with_ends (&copies[i], &names);
  for (size_t i = 0; i < count; i++)
    if (!copies[i].is_member)
      merge_with_ends (&copies[i], &members);

  runs->list.count = 0;
  for (size_t i = 0; i < count; i++)
    if (copies[i].is_duplicate)
      run_deinit (copies[i].run);
    else
      runs->list.items[runs->list.count++] = *copies[i].run;
}

static int
compare_entries (const FTSENT **a, const FTSENT **b)
{
  return strcmp ((*a)->fts_name, (*b)->fts_name);
}

/* The walk is sorted, so that equal trees give equal pages.  */
struct error *
runs_init (struct runs *runs, const char *tree)
{
  FTS *walk
      = fts_open ((char *[]){ (char *)tree, NULL },
                  FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, compare_entries);
  if (!walk)
    return error_errno ("%s", tree);
  size_t top = strlen (tree) + !has_suffix (tree, "/");
  for (FTSENT *entry; (entry = fts_read (walk));)
    {
      if (entry->fts_info != FTS_D || entry->fts_level == 0)
        continue;
      bool is_experiment = has_suffix (entry->fts_name, EXPERIMENT_SUFFIX);
      if (is_experiment)
        add_run (runs, entry->fts_path, entry->fts_path + top);
      if (is_experiment || has_prefix (entry->fts_name, OWN_PREFIX))
        fts_set (walk, entry, FTS_SKIP);
    }
  fts_close (walk);
  drop_duplicates (runs, tree);
  return NULL;
}
