#include "batch/program_index.h"

#include <fcntl.h>

#include "base/ascii.h"
#include "base/hash.h"
#include "base/sort.h"
#include "program/image_cache.h"
#include "program/symbols.h"

enum
{
  /* Up to this many builds are all on a shortlist.  */
  FEW_BUILDS = 32,

  /* Otherwise it has this many on each side of a path or a date.  */
  SHORTLIST_REACH = 4
};

/* Keys are hashes.  A collision costs only a needless trial.  */
enum key_kind
{
  KEY_ALL,
  KEY_FREE_RANGE,
  KEY_SPAN,
  KEY_SEGMENT_SPAN,
  KEY_BUILD_ID,
  KEY_NAME,
  KEY_OVERLAP /* No program has it: the first look-up tests them all.  */
};

/* The length of the range does not depend on where the program was loaded.  */
static uint64_t
span_key (enum key_kind kind, uint64_t low, uint64_t high)
{
  uint64_t span = round_up (high, RANGE_UNIT) - round_down (low, RANGE_UNIT);
  return hash_bytes (kind, &span, sizeof span);
}

static uint64_t
text_key (enum key_kind kind, const char *text)
{
  AUTO_FREE char *lower = xstrdup (text);
  for (char *c = lower; *c; c++)
    *c = to_lower (*c);
  return hash_bytes (kind, lower, strlen (lower));
}

void
program_index_add (struct program_index *index, const char *path,
                   const char *file)
{
  struct candidate *candidate = XCNEW (struct candidate);
  candidate->path = xstrdup (path);
  candidate->file = xstrdup (file);
  VECTOR_PUSH (&index->all, candidate);
}

void
program_index_deinit (struct program_index *index)
{
  VECTOR_FOR_EACH (candidate, &index->all)
    {
      free ((*candidate)->path);
      free ((*candidate)->file);
      free ((*candidate)->code.items);
      free ((*candidate)->keys.items);
      free (*candidate);
    }
  free (index->all.items);
  VECTOR_FOR_EACH (entry, &index->keys.entries)
    {
      struct candidates *candidates = (*entry)->value;
      free (candidates->by_path.items);
      free (candidates->by_build.items);
      free (candidates->builds.items);
      free (candidates->by_date.items);
      free (candidates->by_folder_name.items);
      map_deinit (&candidates->unmatched);
      free (candidates);
    }
  map_deinit (&index->keys);
  error_free (index->unreadable);
}

static void
list_keys (struct candidate *candidate, const struct image *image)
{
  uint64_t high = range_expected_high (image),
           segment_ends[]
           = { image->landmarks.code_end, image->landmarks.read_only_end };
  for (size_t start = 0; start < START_CHOICES; start++)
    {
      uint64_t low = range_expected_low (image, start);
      VECTOR_PUSH (&candidate->keys, span_key (KEY_SPAN, low, high));
      VECTOR_PUSH (
          &candidate->keys,
          span_key (KEY_SPAN, low, VECTOR_LAST (&image->sections)->end));
      for (size_t i = 0; i < ARRAY_SIZE (segment_ends); i++)
        if (round_up (segment_ends[i], RANGE_UNIT) != high)
          VECTOR_PUSH (&candidate->keys,
                       span_key (KEY_SEGMENT_SPAN, low, segment_ends[i]));
    }
  if (image->build_id)
    VECTOR_PUSH (&candidate->keys, text_key (KEY_BUILD_ID, image->build_id));
  if (!runtime_is_hosted (image) || runtime_sets_own_range (image))
    VECTOR_PUSH (&candidate->keys, KEY_FREE_RANGE);
  VECTOR_PUSH (&candidate->keys, KEY_ALL);
}

static struct error *
read_candidate (struct candidate *candidate)
{
  CLEANUP (image_deinit) struct image image = { 0 };
  struct error *err = symbols_load_outline (candidate->file, &image,
                                            &candidate->symbol_kinds);
  /* A damaged program is tried only to tell the user what is wrong with it. */
  if (err && !err->is_from_system)
    VECTOR_PUSH (&candidate->keys, KEY_ALL);
  if (err)
    return error_name_copy (err, candidate->file, candidate->path);
  candidate->date = image.status.st_mtime;
  candidate->word_size = image.target.word_size;
  candidate->segment_end = image.landmarks.code_end;
  VECTOR_APPEND (&candidate->code, &image.sections);
  if (image.has_code || image.mapped_program)
    VECTOR_PUSH (&candidate->keys,
                 text_key (KEY_NAME, lbasename (candidate->path)));
  if (image.has_code)
    list_keys (candidate, &image);
  return NULL;
}

static struct candidates *
candidates_of (struct program_index *index, uint64_t key)
{
  struct map_entry *entry = map_insert (&index->keys, &key, sizeof key);
  if (!entry->value)
    entry->value = XCNEW (struct candidates);
  return entry->value;
}

static void
insert (struct program_index *index, struct candidate *candidate)
{
  struct error *err = read_candidate (candidate);
  if (err && err->is_from_system && !index->unreadable)
    index->unreadable = err;
  else
    error_free (err);
  VECTOR_FOR_EACH (key, &candidate->keys)
    {
      struct candidates *same = candidates_of (index, *key);
      if (!same->by_path.count || *VECTOR_LAST (&same->by_path) != candidate)
        VECTOR_PUSH (&same->by_path, candidate);
    }
}

static int
compare_paths (const void *a, const void *b)
{
  return strcmp ((*(struct candidate *const *)a)->path,
                 (*(struct candidate *const *)b)->path);
}

static void
lock_and_build (struct program_index *index)
{
  pthread_mutex_lock (&index->lock);
  if (index->is_built)
    return;
  VECTOR_QSORT (&index->all, compare_paths);
  VECTOR_FOR_EACH (each, &index->all)
    insert (index, *each);
  index->is_built = true;
}

/* Builds that differ only in their debug information have equal hashes.  */
static uint64_t
hash_code (const struct candidate *candidate)
{
  CLEANUP (image_deinit) struct image image = { 0 };
  int fd = open (candidate->file, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (fd >= 0)
    {
      image.fd = fd;
      image.is_open = true;
      VECTOR_APPEND (&image.sections, &candidate->code);
    }
  uint64_t hash = image_hash_code (&image);
  /* Code that cannot be read is a build of its own.  */
  return hash ? hash + candidate->code.items->start
              : text_key (KEY_NAME, candidate->path);
}

static int
compare_builds (const struct candidate *a, const struct candidate *b)
{
  if (a->code_hash != b->code_hash)
    return a->code_hash < b->code_hash ? -1 : 1;
  return (int)a->symbol_kinds - (int)b->symbol_kinds;
}

static int
compare_builds_and_paths (const void *a, const void *b)
{
  int order = compare_builds (*(struct candidate *const *)a,
                              *(struct candidate *const *)b);
  return order ? order : compare_paths (a, b);
}

/* Set *KEY to a hash of the first folder's name in *PATH, and move past it. */
static bool
next_folder_key (const char **path, uint64_t *key)
{
  const char *slash = strchr (*path, '/');
  if (!slash)
    return false;
  *key = hash_bytes (0, *path, (size_t)(slash - *path));
  *path = slash + 1;
  return true;
}

/* Fill in the rest of FOUND from its list by path, which is not empty.  */
static void
sort_candidates (struct candidates *found)
{
  VECTOR_FOR_EACH (each, &found->by_path)
    {
      struct keyed_candidate keyed = { (uint64_t)(*each)->date, *each };
      VECTOR_PUSH (&found->by_date, keyed);
      for (const char *rest = (*each)->path;
           next_folder_key (&rest, &keyed.key);)
        VECTOR_PUSH (&found->by_folder_name, keyed);
      if (found->by_path.count > 1 && !(*each)->code_hash)
        (*each)->code_hash = hash_code (*each);
    }
  VECTOR_SORT (&found->by_date, key);
  VECTOR_SORT (&found->by_folder_name, key);
  VECTOR_APPEND (&found->by_build, &found->by_path);
  VECTOR_QSORT (&found->by_build, compare_builds_and_paths);
  VECTOR_FOR_EACH (each, &found->by_build)
    {
      if (each == found->by_build.items || compare_builds (each[-1], *each))
        VECTOR_PUSH (&found->builds,
                     (struct build){ (*each)->code_hash, { each, 0 } });
      VECTOR_LAST (&found->builds)->copies.count++;
    }
}

/* A profile's range, however it was chosen, overlaps its program's code. */
static bool
may_overlap (const struct candidate *candidate,
             const struct recording *recording)
{
  struct address_range range = recording_range (recording);
  uint64_t start = candidate->code.items->start,
           end = VECTOR_LAST (&candidate->code)->end;
  if (recording->range_rule == RANGE_CODE_PAGES)
    return range.low <= start
           && range.high - candidate->segment_end < LARGEST_PAGE;
  return candidate->word_size == recording->word_size
         && (range.low == range.high
             || (range.low < end && range.high > start));
}

static struct candidates *
look_up (struct program_index *index, uint64_t key,
         const struct recording *overlapped)
{
  lock_and_build (index);
  bool is_new = !map_find (&index->keys, &key, sizeof key);
  struct candidates *found = candidates_of (index, key),
                    *all = candidates_of (index, KEY_ALL);
  if (overlapped && is_new)
    VECTOR_FOR_EACH (each, &all->by_path)
      if ((*each)->code.count && may_overlap (*each, overlapped))
        VECTOR_PUSH (&found->by_path, *each);
  if (found->by_path.count && !found->builds.count)
    sort_candidates (found);
  pthread_mutex_unlock (&index->lock);
  return found;
}

struct candidates *
program_index_find (struct program_index *index,
                    const struct recording *recording)
{
  struct address_range range = recording_range (recording);
  if (*recording->build_id)
    return look_up (index, text_key (KEY_BUILD_ID, recording->build_id), NULL);
  if (recording->firmware_machines)
    return program_index_find_free_range (index);
  if (recording->range_rule == RANGE_TO_ETEXT
      || recording->range_rule == RANGE_SECTION)
    return look_up (index, span_key (KEY_SPAN, range.low, range.high), NULL);
  uint64_t facts[]
      = { range.low, range.high, recording->word_size, recording->range_rule };
  return look_up (index, hash_bytes (KEY_OVERLAP, facts, sizeof facts),
                  recording);
}

struct candidates *
program_index_find_segment (struct program_index *index,
                            const struct recording *recording)
{
  struct address_range range = recording_range (recording);
  return look_up (index, span_key (KEY_SEGMENT_SPAN, range.low, range.high),
                  NULL);
}

struct candidates *
program_index_find_free_range (struct program_index *index)
{
  return look_up (index, KEY_FREE_RANGE, NULL);
}

struct candidates *
program_index_find_name (struct program_index *index, const char *name)
{
  return look_up (index, text_key (KEY_NAME, name), NULL);
}

struct candidate_run
program_index_all (struct program_index *index)
{
  lock_and_build (index);
  const struct candidates *all = candidates_of (index, KEY_ALL);
  pthread_mutex_unlock (&index->lock);
  return (struct candidate_run){ all->by_path.items, all->by_path.count };
}

/* Add the builds that have MEMBER's code, unless BUILDS has them.  */
static void
add_same_code (const struct candidates *candidates,
               const struct candidate *member, build_list *builds)
{
  const build_list *all = &candidates->builds;
  uint64_t hash = member->code_hash;
  VECTOR_FOR_EACH (build, builds)
    if (build->code_hash == hash)
      return;
  for (size_t i = VECTOR_RANK (all, code_hash, hash);
       i > 0 && all->items[i - 1].code_hash == hash; i--)
    VECTOR_PUSH (builds, all->items[i - 1]);
}

void
candidates_shortlist (const struct candidates *candidates, const char *path,
                      int64_t date, build_list *builds)
{
  if (candidates->builds.count <= FEW_BUILDS)
    {
      VECTOR_APPEND (builds, &candidates->builds);
      return;
    }
  struct candidate_run near
      = candidates_around ((struct candidate_run){ candidates->by_path.items,
                                                   candidates->by_path.count },
                           path, SHORTLIST_REACH);
  for (size_t i = 0; i < near.count; i++)
    add_same_code (candidates, near.items[i], builds);

  size_t older = VECTOR_RANK (&candidates->by_date, key, (uint64_t)date);
  for (size_t i = older - min_u64 (older, SHORTLIST_REACH);
       i < min_u64 (older + SHORTLIST_REACH, candidates->by_date.count); i++)
    add_same_code (candidates, candidates->by_date.items[i].candidate, builds);

  /* A folder name that many builds share is no hint.  */
  for (uint64_t key; next_folder_key (&path, &key);)
    {
      size_t first = VECTOR_RANK (&candidates->by_folder_name, key, key - 1),
             end = VECTOR_RANK (&candidates->by_folder_name, key, key);
      for (size_t i = first; i < end && end - first <= FEW_BUILDS; i++)
        add_same_code (candidates,
                       candidates->by_folder_name.items[i].candidate, builds);
    }
}

struct candidate_run
candidates_around (struct candidate_run run, const char *path, size_t reach)
{
  size_t low = 0, high = run.count;
  while (low < high)
    {
      size_t middle = low + (high - low) / 2;
      if (strcmp (run.items[middle]->path, path) < 0)
        low = middle + 1;
      else
        high = middle;
    }
  size_t first = low - min_u64 (low, reach);
  run.count = min_u64 (run.count, low + reach) - first;
  if (first)
    run.items += first;
  return run;
}
