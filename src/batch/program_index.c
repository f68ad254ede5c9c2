/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "batch/program_index.h"

#include "base/ascii.h"
#include "base/hash.h"
#include "base/sort.h"
#include "program/symbols.h"

enum
{
  /* Up to this many builds, or copies on each side of a profile's path, are
     all considered.  */
  FEW = 32,

  /* Otherwise this many on each side of its path and of its date are.  */
  REACH = 4,

  /* Trying more look-alikes than this on every profile would take quadratic
     time, and one of them might fit by chance.  */
  LOOK_ALIKE_LIMIT = 256,

  /* The bits of a build that hold its kinds of symbols.  */
  KIND_BITS = 7
};

struct candidate
{
  const char *path, *file;
  int64_t date;
  unsigned word_size;
  struct address_range code;
  uint64_t segment_end; /* Of the last executable segment.  */
  uint64_t build;       /* See build_of.  0 until it is needed.  */
};

/* A list is sorted by its keys, and equal keys by path.  */
struct entry
{
  uint64_t key;
  struct candidate *candidate;
};

typedef VECTOR (struct entry) entry_list;

/* The programs that share a key.  All but BY_PATH is filled on first use.  */
struct group
{
  entry_list by_path, by_build, by_date, by_folder_name;
  size_t builds;
  struct map unmatched; /* The profiles that none of these has evidence for. */
};

/* Keys are hashes.  A collision costs only a needless trial.  */
enum key_kind
{
  KEY_ALL,
  KEY_FREE_RANGE, /* The programs that choose their own range.  */
  KEY_SPAN,
  KEY_SEGMENT_SPAN, /* With gold, a range ends with a segment.  */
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
  VECTOR_PUSH (&index->all, (struct candidate){ .path = path, .file = file });
}

void
program_index_deinit (struct program_index *index)
{
  free (index->all.items);
  VECTOR_FOR_EACH (entry, &index->groups.entries)
    {
      struct group *group = (*entry)->value;
      free (group->by_path.items);
      free (group->by_build.items);
      free (group->by_date.items);
      free (group->by_folder_name.items);
      map_deinit (&group->unmatched);
      free (group);
    }
  map_deinit (&index->groups);
  error_free (index->unreadable);
}

static struct group *
group_of (struct program_index *index, uint64_t key)
{
  struct map_entry *entry = map_insert (&index->groups, &key, sizeof key);
  if (!entry->value)
    entry->value = XCNEW (struct group);
  return entry->value;
}

static void
join (struct program_index *index, struct candidate *candidate, uint64_t key)
{
  entry_list *members = &group_of (index, key)->by_path;
  if (!members->count || VECTOR_LAST (members)->candidate != candidate)
    VECTOR_PUSH (members, (struct entry){ 0, candidate });
}

static void
join_by_code (struct program_index *index, struct candidate *candidate,
              const struct image *image)
{
  candidate->word_size = image->target.word_size;
  candidate->segment_end = image->landmarks.code_end;
  candidate->code
      = (struct address_range){ image->sections.items->start,
                                VECTOR_LAST (&image->sections)->end };
  uint64_t high = range_expected_high (image),
           segment_ends[]
           = { image->landmarks.code_end, image->landmarks.read_only_end };
  for (size_t start = 0; start < START_CHOICES; start++)
    {
      uint64_t low = range_expected_low (image, start);
      join (index, candidate, span_key (KEY_SPAN, low, high));
      join (index, candidate, span_key (KEY_SPAN, low, candidate->code.high));
      for (size_t i = 0; i < ARRAY_SIZE (segment_ends); i++)
        if (round_up (segment_ends[i], RANGE_UNIT) != high)
          join (index, candidate,
                span_key (KEY_SEGMENT_SPAN, low, segment_ends[i]));
    }
  if (image->build_id)
    join (index, candidate, text_key (KEY_BUILD_ID, image->build_id));
  if (!runtime_is_hosted (image) || runtime_sets_own_range (image))
    join (index, candidate, KEY_FREE_RANGE);
}

static void
read_candidate (struct program_index *index, struct candidate *candidate)
{
  CLEANUP (image_deinit) struct image image = { 0 };
  struct error *err
      = symbols_load_outline (candidate->file, &image, &(unsigned){ 0 });
  candidate->date = image.status.st_mtime;
  /* A damaged program is tried only to tell the user what is wrong with it. */
  if (err ? !err->is_from_system : image.has_code)
    join (index, candidate, KEY_ALL);
  if (!err && image_is_program (&image))
    join (index, candidate, text_key (KEY_NAME, lbasename (candidate->path)));
  if (!err && image.has_code)
    join_by_code (index, candidate, &image);
  if (err && err->is_from_system && !index->unreadable)
    index->unreadable
        = error_name_copy (err, candidate->file, candidate->path);
  else
    error_free (err);
}

/* The copies of one build have the same code and kinds of symbols.  Code that
   cannot be read is a build of its own.  */
static uint64_t
build_of (const struct candidate *candidate)
{
  CLEANUP (image_deinit) struct image image = { 0 };
  unsigned kinds = 0;
  error_free (symbols_load_outline (candidate->file, &image, &kinds));
  uint64_t hash = image_hash_code (&image);
  hash = hash ? hash + candidate->code.low
              : text_key (KEY_NAME, candidate->path);
  return (hash & ~(uint64_t)KIND_BITS) | kinds;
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

static void
sort_group (struct group *group)
{
  VECTOR_FOR_EACH (member, &group->by_path)
    {
      struct candidate *each = member->candidate;
      if (group->by_path.count > 1 && !each->build)
        each->build = build_of (each);
      VECTOR_PUSH (&group->by_build, (struct entry){ each->build, each });
      VECTOR_PUSH (&group->by_date,
                   (struct entry){ (uint64_t)each->date, each });
      uint64_t key;
      for (const char *rest = each->path; next_folder_key (&rest, &key);)
        VECTOR_PUSH (&group->by_folder_name, (struct entry){ key, each });
    }
  VECTOR_SORT (&group->by_build, key);
  VECTOR_SORT (&group->by_date, key);
  VECTOR_SORT (&group->by_folder_name, key);
  VECTOR_FOR_EACH (each, &group->by_build)
    group->builds
        += each == group->by_build.items || each[-1].key != each->key;
}

/* A profile's range, however it was chosen, overlaps its program's code. */
static bool
may_overlap (const struct candidate *candidate,
             const struct recording *recording)
{
  struct address_range range = recording_range (recording);
  if (recording->range_rule == RANGE_CODE_PAGES)
    return range.low <= candidate->code.low
           && range.high - candidate->segment_end < LARGEST_PAGE;
  return candidate->word_size == recording->word_size
         && (range.low == range.high
             || (range.low < candidate->code.high
                 && range.high > candidate->code.low));
}

static int
compare_paths (const void *a, const void *b)
{
  return strcmp (((const struct candidate *)a)->path,
                 ((const struct candidate *)b)->path);
}

/* With OVERLAPPED, a new group is made of the programs that may overlap it.
   The group of all is only ever used by path.  */
static struct group *
look_up (struct program_index *index, uint64_t key,
         const struct recording *overlapped)
{
  pthread_mutex_lock (&index->lock);
  if (index->groups.entries.count == 0)
    {
      VECTOR_QSORT (&index->all, compare_paths);
      VECTOR_FOR_EACH (each, &index->all)
        read_candidate (index, each);
    }
  if (overlapped && !map_find (&index->groups, &key, sizeof key))
    VECTOR_FOR_EACH (each, &index->all)
      if (each->code.high && may_overlap (each, overlapped))
        join (index, each, key);
  struct group *group = group_of (index, key);
  if (key != KEY_ALL && group->by_path.count && !group->builds)
    sort_group (group);
  pthread_mutex_unlock (&index->lock);
  return group;
}

/* The programs that RECORDING's build id or range points to.  */
static struct group *
look_up_range (struct program_index *index, const struct recording *recording)
{
  struct address_range range = recording_range (recording);
  if (*recording->build_id)
    return look_up (index, text_key (KEY_BUILD_ID, recording->build_id), NULL);
  if (recording->firmware_machines)
    return look_up (index, KEY_FREE_RANGE, NULL);
  if (recording->range_rule == RANGE_TO_ETEXT
      || recording->range_rule == RANGE_SECTION)
    return look_up (index, span_key (KEY_SPAN, range.low, range.high), NULL);
  uint64_t facts[]
      = { range.low, range.high, recording->word_size, recording->range_rule };
  return look_up (index, hash_bytes (KEY_OVERLAP, facts, sizeof facts),
                  recording);
}

/* These three return a part of LIST, which they do not own.  */

static entry_list
with_keys (entry_list list, uint64_t least, uint64_t most)
{
  size_t first = least ? VECTOR_RANK (&list, key, least - 1) : 0,
         end = VECTOR_RANK (&list, key, most);
  return (entry_list){ first ? list.items + first : list.items, end - first,
                       0 };
}

static entry_list
around (entry_list list, size_t place, size_t reach)
{
  size_t first = place - min_u64 (place, reach),
         end = min_u64 (list.count, place + reach);
  return (entry_list){ first ? list.items + first : list.items, end - first,
                       0 };
}

static entry_list
around_path (entry_list list, const char *path, size_t reach)
{
  size_t low = 0, high = list.count;
  while (low < high)
    {
      size_t middle = low + (high - low) / 2;
      if (strcmp (list.items[middle].candidate->path, path) < 0)
        low = middle + 1;
      else
        high = middle;
    }
  return around (list, low, reach);
}

/* Whether PATH has a folder whose name and slash are the LENGTH bytes at NAME.
 */
static bool
has_folder (const char *path, const char *name, size_t length)
{
  for (const char *slash; (slash = strchr (path, '/')); path = slash + 1)
    if (strncmp (path, name, length) == 0)
      return true;
  return false;
}

static struct standing
standing_of (const struct program_search *search,
             const struct candidate *candidate)
{
  const char *profile = search->wanted->file->path, *program = candidate->path;
  size_t common = 0, distance = 0, shared = 0;
  for (size_t i = 0; profile[i] && profile[i] == program[i]; i++)
    if (profile[i] == '/')
      common = i + 1;
  profile += common;
  program += common;
  for (const char *slash; (slash = strchr (profile, '/')); profile = slash + 1)
    {
      distance++;
      shared += has_folder (program, profile, (size_t)(slash + 1 - profile));
    }
  for (; *program; program++)
    distance += *program == '/';
  size_t cost = distance > 2 * shared ? distance - 2 * shared : distance != 0;
  return (struct standing){ candidate->path, candidate->date, distance, cost };
}

/* A build, and the copy that is the most likely to have written a profile.  */
struct lead
{
  uint64_t build;
  entry_list copies; /* All that are in reach.  */
  const struct candidate *best;
  struct standing standing;
};

typedef VECTOR (struct lead) lead_list;

/* Add a lead for each build in BY_BUILD.  */
static void
add_leads (const struct program_search *search, entry_list by_build,
           lead_list *leads)
{
  const char *path = search->wanted->file->path;
  for (size_t next = 0; next < by_build.count;)
    {
      uint64_t build = by_build.items[next].key;
      entry_list all = with_keys (by_build, build, build);
      struct lead lead = { .copies = around_path (all, path, FEW) };
      VECTOR_FOR_EACH (each, &lead.copies)
        {
          const struct candidate *copy = each->candidate;
          struct standing standing = standing_of (search, copy);
          if (!lead.best || search_prefers (search, standing, lead.standing))
            lead = (struct lead){ build, lead.copies, copy, standing };
        }
      VECTOR_PUSH (leads, lead);
      next += all.count;
    }
}

/* Add the builds with the code of any of HINTS, unless LEADS has them.  */
static void
add_same_code (const struct program_search *search, const struct group *group,
               entry_list hints, lead_list *leads)
{
  VECTOR_FOR_EACH (hint, &hints)
    {
      uint64_t last = hint->candidate->build | KIND_BITS;
      bool is_known = false;
      VECTOR_FOR_EACH (lead, leads)
        is_known |= (lead->build | KIND_BITS) == last;
      if (!is_known)
        add_leads (search, with_keys (group->by_build, last - KIND_BITS, last),
                   leads);
    }
}

/* Thousands of builds may look alike.  Then only those are listed that the
   path and the date of the profile favour.  */
static void
shortlist (const struct program_search *search, const struct group *group,
           lead_list *leads)
{
  if (group->builds <= FEW)
    {
      add_leads (search, group->by_build, leads);
      return;
    }
  const char *path = search->wanted->file->path;
  uint64_t date = (uint64_t)search->wanted->recording->date;
  size_t older = VECTOR_RANK (&group->by_date, key, date);
  add_same_code (search, group, around_path (group->by_path, path, REACH),
                 leads);
  add_same_code (search, group, around (group->by_date, older, REACH), leads);
  /* A folder name that many builds share is no hint.  */
  for (uint64_t key; next_folder_key (&path, &key);)
    {
      entry_list named = with_keys (group->by_folder_name, key, key);
      if (named.count <= FEW)
        add_same_code (search, group, named, leads);
    }
}

struct index_search
{
  struct program_search *search;
  struct program_index *index;
  const struct origin *recorded;
};

/* Return whether CANDIDATE fits, but is not the recorded build.  */
static bool
try_candidate (const struct index_search *state,
               const struct candidate *candidate)
{
  struct trial *trial = search_try (state->search, candidate->file,
                                    standing_of (state->search, candidate));
  if (!trial || !state->recorded)
    return false;
  if (!origin_has_program (state->recorded, trial->image))
    return true;
  trial->merit += MERIT_OF_RECORD;
  return false;
}

bool
trial_is_conclusive (const struct program_search *search,
                     const struct trial *trial, const struct origin *recorded)
{
  return recorded ? trial->merit >= MERIT_OF_RECORD
                  : trial->merit >= MERIT_OF_CERTAINTY
                        && !search_is_after_run (search, trial->standing.date);
}

/* Whether LEAD can neither be chosen nor deserve a note.  Loading a program
   costs more than converting a profile.  */
static bool
is_beaten (const struct index_search *state, const struct lead *lead)
{
  VECTOR_FOR_EACH (trial, &state->search->fitting)
    if (trial_is_conclusive (state->search, trial, state->recorded)
        && lead->build && (trial->code ^ lead->build) > KIND_BITS
        && trial->standing.cost < lead->standing.cost
        && trial->standing.distance < lead->standing.distance)
      return true;
  return false;
}

/* Copies with the same code may have other names or lines, so any of them may
   be the recorded build.  */
static void
try_leads (const struct index_search *state, lead_list *leads)
{
  VECTOR_SORT (leads, standing.cost);
  VECTOR_FOR_EACH (lead, leads)
    {
      bool goes_on
          = !is_beaten (state, lead) && try_candidate (state, lead->best);
      for (size_t i = 0; goes_on && i < lead->copies.count; i++)
        goes_on = try_candidate (state, lead->copies.items[i].candidate);
    }
}

/* Profiles with equal hashes have the same evidence for any program.  */
static uint64_t
hash_addresses (const struct recording *recording)
{
  struct address_range range = recording_range (recording);
  uint64_t hash = hash_bytes (recording->word_size, &range, sizeof range);
  VECTOR_FOR_EACH (arc, &recording->arcs)
    hash = hash_bytes (hash + arc->from, &arc->self, sizeof arc->self);
  return hash;
}

/* If the shortlist fails, up to LIMIT builds are all tried, once for all
   similar profiles.  */
static void
try_group (const struct index_search *state, struct group *group, size_t limit)
{
  struct program_search *search = state->search;
  AUTO_VECTOR lead_list leads = { 0 };
  shortlist (search, group, &leads);
  try_leads (state, &leads);
  if (search->has_evidence || leads.count == group->builds)
    return;
  if (group->builds > limit)
    {
      search->found->untried += group->builds - leads.count;
      return;
    }

  pthread_mutex_t *lock = &state->index->lock;
  uint64_t hash = hash_addresses (search->wanted->recording);
  pthread_mutex_lock (lock);
  search->needs_evidence = !map_find (&group->unmatched, &hash, sizeof hash);
  pthread_mutex_unlock (lock);
  leads.count = 0;
  if (search->needs_evidence)
    add_leads (search, group->by_build, &leads);
  try_leads (state, &leads);
  search->needs_evidence = false;
  pthread_mutex_lock (lock);
  if (!search->has_evidence && !search->error)
    map_insert (&group->unmatched, &hash, sizeof hash);
  pthread_mutex_unlock (lock);
}

static void
try_by_range (const struct index_search *state)
{
  const struct program_search *search = state->search;
  const struct recording *recording = search->wanted->recording;
  struct program_index *index = state->index;
  struct address_range range = recording_range (recording);
  struct group *found = look_up_range (index, recording);
  struct group *free_range = look_up (index, KEY_FREE_RANGE, NULL);
  bool is_guess = !*recording->build_id && found != free_range;
  bool look_alike = is_guess && recording->range_rule == RANGE_TO_ETEXT;
  try_group (state, found, look_alike ? LOOK_ALIKE_LIMIT : SIZE_MAX);
  uint64_t segment = span_key (KEY_SEGMENT_SPAN, range.low, range.high);
  if (look_alike)
    try_group (state, look_up (index, segment, NULL), LOOK_ALIKE_LIMIT);
  if (is_guess && !search->has_evidence)
    try_group (state, free_range, SIZE_MAX);
  if (search->fitting.count)
    return;

  /* A linker script can put etext where the index does not expect it.  */
  entry_list neighbours = around_path (look_up (index, KEY_ALL, NULL)->by_path,
                                       search->wanted->file->path, REACH);
  VECTOR_FOR_EACH (each, &neighbours)
    try_candidate (state, each->candidate);
}

static void
try_by_name (struct program_search *search, struct program_index *index)
{
  const char *name = dos_lbasename (search->wanted->recorded->path);
  AUTO_VECTOR lead_list leads = { 0 };
  shortlist (search, look_up (index, text_key (KEY_NAME, name), NULL), &leads);
  VECTOR_FOR_EACH (lead, &leads)
    {
      bool is_exact = strcmp (lbasename (lead->best->path), name) == 0;
      size_t steps = FOLDER_STEP * lead->standing.distance
                     + (is_exact ? 0 : OTHER_CASE_STEP);
      search_try (search, lead->best->file,
                  (struct standing){ lead->best->path, 0, steps, steps });
    }
}

void
program_index_search (struct program_index *index,
                      struct program_search *search,
                      const struct origin *recorded)
{
  if (search->wanted->recorded)
    try_by_name (search, index);
  else
    try_by_range (&(struct index_search){ search, index, recorded });
  if (index->unreadable)
    search->found->unreadable = index->unreadable->message;
}
