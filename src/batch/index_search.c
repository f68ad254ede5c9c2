#include "batch/index_search.h"

#include "base/hash.h"
#include "base/sort.h"

enum
{
  /* Of many copies of a program, this many on each side of the profile's path
     are considered.  */
  COPIES_IN_REACH = 32,

  /* A linker script can put etext where the index does not expect it, so this
     many on each side are tried whatever their headers say.  */
  NEIGHBOURS_IN_REACH = 4,

  /* Trying more look-alikes than this on every profile would take quadratic
     time, and one of them might fit by chance.  */
  LOOK_ALIKE_LIMIT = 256
};

struct index_search
{
  struct program_search *search;
  struct program_index *index;
  const struct origin *recorded;
};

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

static struct nearness
nearness_between (const char *profile, const char *program)
{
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
  return (struct nearness){ distance, distance > 2 * shared
                                          ? distance - 2 * shared
                                          : distance != 0 };
}

/* The copy of a build that is the most likely to have written a profile.  */
struct lead
{
  struct standing standing;
  struct nearness nearness;
  const struct candidate *best;
  struct candidate_run copies; /* All that are in reach.  */
};

static struct lead
lead_of (const struct program_search *search, const struct build *build)
{
  const char *path = search->wanted->file->path;
  struct lead lead
      = { .copies = candidates_around (build->copies, path, COPIES_IN_REACH) };
  for (size_t i = 0; i < lead.copies.count; i++)
    {
      const struct candidate *copy = lead.copies.items[i];
      struct nearness nearness = nearness_between (path, copy->path);
      struct standing standing = { copy->path, copy->date, nearness.cost };
      if (!lead.best || search_prefers (search, standing, lead.standing))
        lead = (struct lead){ standing, nearness, copy, lead.copies };
    }
  return lead;
}

/* Return whether CANDIDATE fits, but is not the recorded build.  */
static bool
try_candidate (const struct index_search *state,
               const struct candidate *candidate)
{
  struct trial *trial = search_try (
      state->search, candidate->path, candidate->file,
      nearness_between (state->search->wanted->file->path, candidate->path));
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
                        && !search_is_after_run (
                            search, trial->image->status.st_mtime);
}

/* Whether LEAD can neither be chosen nor deserve a note.  Loading a program
   costs more than converting a profile.  */
static bool
is_beaten (const struct index_search *state, const struct lead *lead)
{
  VECTOR_FOR_EACH (trial, &state->search->fitting)
    if (trial_is_conclusive (state->search, trial, state->recorded)
        && trial->code != lead->best->code_hash && lead->best->code_hash
        && trial->nearness.cost < lead->nearness.cost
        && trial->nearness.distance < lead->nearness.distance)
      return true;
  return false;
}

/* Copies with the same code may have other names or lines, so any of them may
   be the recorded build.  */
static void
try_builds (const struct index_search *state, const build_list *builds)
{
  AUTO_VECTOR VECTOR (struct lead) leads = { 0 };
  VECTOR_FOR_EACH (build, builds)
    VECTOR_PUSH (&leads, lead_of (state->search, build));
  VECTOR_SORT (&leads, standing.cost);
  VECTOR_FOR_EACH (lead, &leads)
    {
      bool goes_on
          = !is_beaten (state, lead) && try_candidate (state, lead->best);
      for (size_t i = 0; goes_on && i < lead->copies.count; i++)
        goes_on = try_candidate (state, lead->copies.items[i]);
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

/* Thousands of builds may look alike, so only a shortlist is tried at first.
   If that fails, up to LIMIT are all tried, once for all similar profiles.  */
static void
try_candidates (const struct index_search *state,
                struct candidates *candidates, size_t limit)
{
  struct program_search *search = state->search;
  const struct wanted *wanted = search->wanted;
  AUTO_VECTOR build_list shortlist = { 0 };
  candidates_shortlist (candidates, wanted->file->path,
                        wanted->recording->date, &shortlist);
  try_builds (state, &shortlist);
  if (search->has_evidence || shortlist.count == candidates->builds.count)
    return;
  if (candidates->builds.count > limit)
    {
      search->untried += candidates->builds.count - shortlist.count;
      return;
    }

  pthread_mutex_t *lock = &state->index->lock;
  uint64_t hash = hash_addresses (wanted->recording);
  pthread_mutex_lock (lock);
  search->needs_evidence
      = !map_find (&candidates->unmatched, &hash, sizeof hash);
  pthread_mutex_unlock (lock);
  if (search->needs_evidence)
    try_builds (state, &candidates->builds);
  search->needs_evidence = false;
  pthread_mutex_lock (lock);
  if (!search->has_evidence && !search->error)
    map_insert (&candidates->unmatched, &hash, sizeof hash);
  pthread_mutex_unlock (lock);
}

static void
try_by_range (const struct index_search *state)
{
  const struct program_search *search = state->search;
  struct program_index *index = state->index;
  const struct recording *recording = search->wanted->recording;
  struct candidates *found = program_index_find (index, recording);
  struct candidates *free_range = program_index_find_free_range (index);
  bool look_alike = recording->range_rule == RANGE_TO_ETEXT
                    && !*recording->build_id && found != free_range;
  try_candidates (state, found, look_alike ? LOOK_ALIKE_LIMIT : SIZE_MAX);
  if (look_alike)
    try_candidates (state, program_index_find_segment (index, recording),
                    LOOK_ALIKE_LIMIT);
  if (!search->has_evidence && !*recording->build_id && found != free_range)
    try_candidates (state, free_range, SIZE_MAX);
  if (search->fitting.count)
    return;
  struct candidate_run neighbours
      = candidates_around (program_index_all (index),
                           search->wanted->file->path, NEIGHBOURS_IN_REACH);
  for (size_t i = 0; i < neighbours.count; i++)
    try_candidate (state, neighbours.items[i]);
}

static void
try_by_name (struct program_search *search, struct program_index *index)
{
  const struct wanted *wanted = search->wanted;
  const char *name = dos_lbasename (wanted->recorded->path);
  AUTO_VECTOR build_list builds = { 0 };
  candidates_shortlist (program_index_find_name (index, name),
                        wanted->file->path, wanted->recording->date, &builds);
  VECTOR_FOR_EACH (build, &builds)
    {
      struct lead lead = lead_of (search, build);
      bool is_exact = strcmp (lbasename (lead.best->path), name) == 0;
      size_t steps = FOLDER_STEP * lead.nearness.distance
                     + (is_exact ? 0 : OTHER_CASE_STEP);
      search_try (search, lead.best->path, lead.best->file,
                  (struct nearness){ steps, steps });
    }
}

void
index_search (struct program_search *search, struct program_index *index,
              const struct origin *recorded)
{
  if (search->wanted->recorded)
    try_by_name (search, index);
  else
    try_by_range (&(struct index_search){ search, index, recorded });
  if (index->unreadable)
    search->unreadable = index->unreadable->message;
}
