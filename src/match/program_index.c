#include "match/program_index.h"

#include <libiberty/safe-ctype.h>

#include "base/sort.h"
#include "match/range.h"

enum key_kind
{
  KEY_SPAN,
  KEY_BUILD_ID,
  KEY_NAME,
  KEY_FREE_RANGE,
  KEY_OVERLAP, /* Not in the table: each such look-up passes over all.  */
  KEY_KINDS
};

struct answer
{
  uint64_t key;
  VECTOR (struct candidate *) members, by_path;
  struct candidates result;
};

/* Keys may collide, which costs only a needless trial.  */
static uint64_t
make_key (enum key_kind kind, uint64_t value)
{
  return value * KEY_KINDS + kind;
}

static uint64_t
text_key (enum key_kind kind, const char *text)
{
  AUTO_FREE char *lower = xstrdup (text);
  for (char *c = lower; *c; c++)
    *c = (char)TOLOWER (*c);
  return make_key (kind, htab_hash_string (lower));
}

static hashval_t
hash_answer (const void *answer)
{
  return iterative_hash (answer, sizeof (uint64_t), 0);
}

static int
same_key (const void *a, const void *b)
{
  return ((const struct answer *)a)->key == ((const struct answer *)b)->key;
}

static void
free_answer (void *pointer)
{
  struct answer *answer = pointer;
  free (answer->members.items);
  free (answer->by_path.items);
  free (answer->result.groups.items);
  free (answer);
}

void
program_index_add (struct program_index *index, const char *path,
                   const char *file)
{
  struct candidate *candidate = XCNEW (struct candidate);
  candidate->path = xstrdup (path);
  candidate->file = xstrdup (file);
  VECTOR_PUSH (&index->all, candidate);
  index->is_built = false;
}

void
program_index_deinit (struct program_index *index)
{
  VECTOR_FOR_EACH (candidate, &index->all)
    {
      free ((*candidate)->path);
      free ((*candidate)->file);
      summary_deinit (&(*candidate)->summary);
      free (*candidate);
    }
  free (index->all.items);
  free (index->usable.items);
  free (index->keys.items);
  if (index->answers)
    htab_delete (index->answers);
}

static void
add_key (struct program_index *index, uint64_t key,
         struct candidate *candidate)
{
  VECTOR_PUSH (&index->keys, (struct index_key){ key, candidate });
}

/* The length of the range does not depend on where the program was loaded.  */
static void
add_keys (struct program_index *index, struct candidate *candidate)
{
  const struct program_summary *summary = &candidate->summary;
  for (size_t i = 0; i < SUMMARY_BOUNDS * SUMMARY_BOUNDS; i++)
    add_key (
        index,
        make_key (KEY_SPAN, range_span (summary->starts[i / SUMMARY_BOUNDS],
                                        summary->ends[i % SUMMARY_BOUNDS])),
        candidate);
  add_key (index, text_key (KEY_NAME, lbasename (candidate->path)), candidate);
  if (summary->build_id)
    add_key (index, text_key (KEY_BUILD_ID, summary->build_id), candidate);
  if (!summary->is_hosted || summary->sets_own_range)
    add_key (index, KEY_FREE_RANGE, candidate);
}

static int
compare_paths (const void *a, const void *b)
{
  return strcmp ((*(struct candidate *const *)a)->path,
                 (*(struct candidate *const *)b)->path);
}

static void
build (struct program_index *index)
{
  if (index->answers)
    htab_delete (index->answers);
  index->answers = htab_create (1, hash_answer, same_key, free_answer);
  index->usable.count = index->keys.count = 0;
  if (index->all.count)
    qsort (index->all.items, index->all.count, sizeof (struct candidate *),
           compare_paths);
  VECTOR_FOR_EACH (each, &index->all)
    {
      struct candidate *candidate = *each;
      if (each > index->all.items && compare_paths (each - 1, each) == 0)
        continue;
      if (!candidate->summary.target.machine)
        summary_read (candidate->file, &candidate->summary);
      if (candidate->summary.code.count)
        add_keys (index, VECTOR_PUSH (&index->usable, candidate));
    }
  VECTOR_SORT (&index->keys, key);
  index->is_built = true;
}

static void
lock_and_build (struct program_index *index)
{
  pthread_mutex_lock (&index->lock);
  if (!index->is_built)
    build (index);
}

static int
compare_kinds (const struct candidate *a, const struct candidate *b)
{
  const struct program_summary *x = &a->summary, *y = &b->summary;
  if (a->code_hash != b->code_hash)
    return a->code_hash < b->code_hash ? -1 : 1;
  return 4 * (x->has_lines - y->has_lines)
         + 2 * (x->has_symbols - y->has_symbols)
         + (x->has_debug_link - y->has_debug_link);
}

static int
compare_members (const void *a, const void *b)
{
  int order = compare_kinds (*(struct candidate *const *)a,
                             *(struct candidate *const *)b);
  return order ? order : compare_paths (a, b);
}

static void
make_groups (struct answer *answer)
{
  VECTOR_APPEND (&answer->by_path, &answer->members);
  answer->result.by_path
      = (struct candidate_run){ answer->by_path.items, answer->by_path.count };
  if (answer->members.count > 1)
    {
      qsort (answer->by_path.items, answer->by_path.count,
             sizeof (struct candidate *), compare_paths);
      VECTOR_FOR_EACH (member, &answer->members)
        if (!(*member)->code_hash)
          (*member)->code_hash
              = summary_hash_code ((*member)->file, &(*member)->summary);
      qsort (answer->members.items, answer->members.count,
             sizeof (struct candidate *), compare_members);
    }
  VECTOR_FOR_EACH (member, &answer->members)
    {
      if (member == answer->members.items
          || compare_kinds (member[-1], *member) != 0)
        VECTOR_PUSH (&answer->result.groups,
                     (struct candidate_run){ member, 0 });
      VECTOR_LAST (&answer->result.groups)->count++;
    }
}

/* A profile that says nothing of its program lies over that program's code. */
static bool
may_overlap (const struct program_summary *summary,
             const struct recording *recording)
{
  struct address_range range = recording_range (recording);
  uint64_t start = summary->starts[SUMMARY_BOUNDS - 1],
           end = summary->ends[SUMMARY_BOUNDS - 1];
  if (recording->range_rule == RANGE_CODE_PAGES)
    return range_is_pages_of (range, start, summary->ends[0]);
  return summary->target.word_size == recording->word_size
         && (range.low == range.high
             || (range.low < end && range.high > start));
}

static void
list_members (const struct program_index *index,
              const struct recording *overlapped, struct answer *answer)
{
  if (overlapped)
    VECTOR_FOR_EACH (candidate, &index->usable)
      if (may_overlap (&(*candidate)->summary, overlapped))
        VECTOR_PUSH (&answer->members, *candidate);
  for (size_t i = VECTOR_RANK (&index->keys, key, answer->key);
       i > 0 && index->keys.items[i - 1].key == answer->key; i--)
    {
      struct candidate *candidate = index->keys.items[i - 1].candidate;
      if (!answer->members.count
          || *VECTOR_LAST (&answer->members) != candidate)
        VECTOR_PUSH (&answer->members, candidate);
    }
}

static const struct candidates *
look_up (struct program_index *index, uint64_t key,
         const struct recording *overlapped)
{
  lock_and_build (index);
  struct answer fresh = { .key = key };
  void **slot = htab_find_slot (index->answers, &fresh, INSERT);
  if (!*slot)
    {
      list_members (index, overlapped, &fresh);
      make_groups (&fresh);
      *slot = xmemdup (&fresh, sizeof fresh, sizeof fresh);
    }
  const struct answer *answer = *slot;
  pthread_mutex_unlock (&index->lock);
  return &answer->result;
}

const struct candidates *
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
    return look_up (
        index, make_key (KEY_SPAN, range_span (range.low, range.high)), NULL);
  uint64_t hash
      = (uint64_t)iterative_hash (&range, sizeof range, recording->word_size)
            << 24
        ^ range.high ^ recording->range_rule;
  return look_up (index, make_key (KEY_OVERLAP, hash), recording);
}

const struct candidates *
program_index_find_free_range (struct program_index *index)
{
  return look_up (index, KEY_FREE_RANGE, NULL);
}

const struct candidates *
program_index_find_name (struct program_index *index, const char *name)
{
  return look_up (index, text_key (KEY_NAME, name), NULL);
}

struct candidate_run
program_index_all (struct program_index *index)
{
  lock_and_build (index);
  pthread_mutex_unlock (&index->lock);
  return (struct candidate_run){ index->usable.items, index->usable.count };
}

static int
compare_code (const void *member, const void *group)
{
  uint64_t a = ((const struct candidate *)member)->code_hash,
           b = ((const struct candidate_run *)group)->items[0]->code_hash;
  return (a > b) - (a < b);
}

candidate_groups
candidates_with_code (const struct candidates *candidates,
                      const struct candidate *member)
{
  const candidate_groups *all = &candidates->groups;
  struct candidate_run *first = bsearch (member, all->items, all->count,
                                         sizeof *all->items, compare_code),
                       *end = first + 1;
  while (first > all->items && compare_code (member, first - 1) == 0)
    first--;
  while (end < all->items + all->count && compare_code (member, end) == 0)
    end++;
  return (candidate_groups){ .items = first, .count = (size_t)(end - first) };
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
