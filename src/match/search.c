#include "match/search.h"

#include <dirent.h>
#include <strings.h>

#include "base/hash.h"
#include "base/path.h"
#include "program/symbols.h"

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
  LOOK_ALIKE_LIMIT = 256,

  /* Files that were copied together get dates this close, in any order.  */
  SIGNIFICANT_SECONDS = 300
};

/* Programs are ranked by these bits, highest first.  A stripped copy fits as
   well as the original, but has no names.  */
enum
{
  MERIT_OF_CERTAINTY = 1,
  MERIT_OF_NAMES = 2,
  MERIT_OF_EVIDENCE = 4
};

/* How far a program lies from a profile, which decides between equal fits.  */
struct nearness
{
  size_t distance; /* In folders, up and then down.  */
  size_t cost; /* Without those of one name, as in runs/2025, builds/2025.  */
};

/* A program that was tried, and fits.  */
struct trial
{
  struct image *image; /* Held in its cache.  */
  struct fit fit;
  unsigned merit; /* More is better, however far away.  */
  uint64_t code;  /* Equal for builds with the same code.  */
  struct nearness nearness;
};

struct program_search
{
  struct programs *programs;
  const struct wanted *wanted;
  VECTOR (struct trial) fitting;
  bool has_evidence, needs_evidence;
  struct error *error; /* The first of the system.  */
  char *nearest;       /* As in struct found.  */
  size_t nearest_distance;
  uint64_t nearest_misfit;
  size_t untried;
};

void
programs_deinit (struct programs *programs)
{
  VECTOR_FOR_EACH (image, &programs->held)
    image_cache_release (*image);
  free (programs->held.items);
}

void
found_deinit (struct found *found)
{
  fit_deinit (&found->fit);
  free (found->rival);
  free (found->nearest);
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

/* A file that has the recorded date beats a nearer one.  */
static struct error *
judge_recorded_file (const struct program_search *search, struct trial *trial)
{
  const struct recorded_file *file = search->wanted->recorded;
  trial->fit
      = file->judge (file->context, trial->image, search->programs->bias);
  trial->merit = trial->image->status.st_mtime == file->date;
  return NULL;
}

static struct error *
judge_recording (const struct program_search *search, struct trial *trial)
{
  recording_list *recordings;
  struct error *err
      = profile_file_parse (search->wanted->file, trial->image, &recordings);
  if (err)
    return err;
  const struct recording *recording
      = &recordings->items[search->wanted->process];
  trial->fit = fit_judge (recording, trial->image, search->programs->bias);
  /* A C library's range is always evidence for the right program.  */
  if (trial->fit.verdict == FIT_NO_EVIDENCE
      && recording->range_rule == RANGE_TO_ETEXT)
    return error_new ("nothing shows that it wrote the profile");
  trial->merit
      = (trial->fit.verdict == FIT_CERTAIN ? MERIT_OF_CERTAINTY : 0U)
        + (image_can_name (trial->image, recording) ? MERIT_OF_NAMES : 0U)
        + (trial->fit.verdict >= FIT_LIKELY ? MERIT_OF_EVIDENCE : 0U);
  return NULL;
}

static struct error *
judge (const struct program_search *search, const struct candidate *candidate,
       struct trial *trial)
{
  struct error *err
      = image_cache_get_copy (search->programs->images, candidate->file,
                              candidate->path, &trial->image);
  if (err)
    return err;
  if (!trial->image->has_code && !trial->image->mapped_program)
    return error_new ("it has no code");
  err = (search->wanted->recorded ? judge_recorded_file
                                  : judge_recording) (search, trial);
  /* Code that cannot be read looks like the wrong code.  */
  return err || !trial->fit.objection ? err
                                      : image_check_unchanged (trial->image);
}

/* How far the length of IMAGE's code is from that of the profiled range.  A
   library beside a rebuilt program is not the one to tell the user about.  */
static uint64_t
misfit_of (const struct program_search *search, const struct image *image)
{
  if (!image || runtime_lacks_profiling (image))
    return UINT64_MAX;
  struct address_range range = recording_range (search->wanted->recording);
  uint64_t difference
      = (range.high - range.low)
        - (range_expected_high (image) - image->landmarks.base);
  return min_u64 (difference, -difference);
}

static void
note_refusal (struct program_search *search, const char *path, size_t distance,
              const struct image *image, const char *cause)
{
  if (search->nearest && distance > search->nearest_distance)
    return;
  uint64_t misfit = misfit_of (search, image);
  if (search->nearest && distance == search->nearest_distance
      && misfit >= search->nearest_misfit)
    return;
  search->nearest = reconcat (search->nearest, path, ", ", cause, NULL);
  search->nearest_distance = distance;
  search->nearest_misfit = misfit;
}

static void
trial_deinit (struct trial *trial)
{
  fit_deinit (&trial->fit);
  if (trial->image)
    image_cache_release (trial->image);
}

static void
try_candidate (struct program_search *search,
               const struct candidate *candidate, uint64_t code,
               struct nearness nearness)
{
  struct trial trial = { .nearness = nearness };
  struct error *err = judge (search, candidate, &trial);
  const char *objection = err ? err->message : trial.fit.objection;
  bool has_evidence = !objection && trial.fit.verdict >= FIT_LIKELY;
  if (objection && !search->needs_evidence)
    note_refusal (search, candidate->path, nearness.distance, trial.image,
                  objection);
  if (has_evidence || (!objection && !search->needs_evidence))
    {
      trial.code = code ? code : trial.image->identity;
      search->has_evidence |= has_evidence;
      VECTOR_PUSH (&search->fitting, trial);
    }
  else
    trial_deinit (&trial);
  if (err && err->is_from_system && !search->error)
    search->error = err;
  else
    error_free (err);
}

/* Whether a program of this DATE cannot be the file that wrote the profile. */
static bool
is_after_run (const struct program_search *search, int64_t date)
{
  int64_t run = search->wanted->recording->date;
  return run && date > run + SIGNIFICANT_SECONDS;
}

/* Return the nearest of BUILD's copies, or of those older than the run.  */
static const struct candidate *
best_copy (const struct program_search *search, const struct build *build,
           struct nearness *nearness)
{
  const char *path = search->wanted->file->path;
  struct candidate_run run
      = candidates_around (build->copies, path, COPIES_IN_REACH);
  const struct candidate *best = run.items[0];
  *nearness = nearness_between (path, best->path);
  for (size_t i = 1; i < run.count; i++)
    {
      struct nearness each = nearness_between (path, run.items[i]->path);
      bool is_late = is_after_run (search, run.items[i]->date);
      if (is_late != is_after_run (search, best->date)
              ? !is_late
              : each.cost < nearness->cost)
        {
          best = run.items[i];
          *nearness = each;
        }
    }
  return best;
}

static void
try_builds (struct program_search *search, const build_list *builds)
{
  VECTOR_FOR_EACH (build, builds)
    {
      struct nearness nearness;
      const struct candidate *copy = best_copy (search, build, &nearness);
      try_candidate (search, copy, builds->count > 1 ? build->code_hash : 0,
                     nearness);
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
try_candidates (struct program_search *search, struct candidates *candidates,
                size_t limit)
{
  const struct wanted *wanted = search->wanted;
  AUTO_VECTOR build_list shortlist = { 0 };
  candidates_shortlist (candidates, wanted->file->path,
                        wanted->recording->date, &shortlist);
  try_builds (search, &shortlist);
  if (search->has_evidence || shortlist.count == candidates->builds.count)
    return;
  if (candidates->builds.count > limit)
    {
      search->untried += candidates->builds.count - shortlist.count;
      return;
    }

  pthread_mutex_t *lock = &search->programs->index->lock;
  uint64_t hash = hash_addresses (wanted->recording);
  pthread_mutex_lock (lock);
  search->needs_evidence
      = !map_find (&candidates->unmatched, &hash, sizeof hash);
  pthread_mutex_unlock (lock);
  if (search->needs_evidence)
    try_builds (search, &candidates->builds);
  search->needs_evidence = false;
  pthread_mutex_lock (lock);
  if (!search->has_evidence && !search->error)
    map_insert (&candidates->unmatched, &hash, sizeof hash);
  pthread_mutex_unlock (lock);
}

static void
try_neighbours (struct program_search *search)
{
  const char *path = search->wanted->file->path;
  struct candidate_run run = candidates_around (
      program_index_all (search->programs->index), path, NEIGHBOURS_IN_REACH);
  for (size_t i = 0; i < run.count; i++)
    try_candidate (search, run.items[i], 0,
                   nearness_between (path, run.items[i]->path));
}

static void
search_index (struct program_search *search)
{
  struct program_index *index = search->programs->index;
  const struct recording *recording = search->wanted->recording;
  struct candidates *found = program_index_find (index, recording);
  struct candidates *free_range = program_index_find_free_range (index);
  bool look_alike = recording->range_rule == RANGE_TO_ETEXT
                    && !*recording->build_id && found != free_range;
  try_candidates (search, found, look_alike ? LOOK_ALIKE_LIMIT : SIZE_MAX);
  if (look_alike)
    try_candidates (search, program_index_find_segment (index, recording),
                    LOOK_ALIKE_LIMIT);
  if (!search->has_evidence && !*recording->build_id && found != free_range)
    try_candidates (search, free_range, SIZE_MAX);
  if (search->fitting.count == 0)
    try_neighbours (search);
}

/* PATH comes from inside a profile, so only a program is loaded from it.  */
static void
try_path (struct program_search *search, char *path, size_t distance)
{
  if (symbols_is_program (path))
    try_candidate (search, &(struct candidate){ .path = path, .file = path },
                   0, (struct nearness){ distance, distance });
  else if (access (path, F_OK) == 0)
    note_refusal (search, path, distance, NULL,
                  "it is not an ELF or PE program");
}

/* The path that a profile records ranks just below the profile's own folder,
   and a name in another case just below the exact one.  */
enum
{
  OTHER_CASE_STEP = 1,
  RECORDED_PATH_STEP = 2,
  FOLDER_STEP = 4
};

static void
try_name_in_folder (struct program_search *search, const char *folder,
                    const char *name)
{
  DIR *listing = opendir (folder);
  if (!listing)
    return;
  for (const struct dirent *entry; (entry = readdir (listing));)
    if (strcasecmp (entry->d_name, name) == 0)
      {
        AUTO_FREE char *path = concat (folder, "/", entry->d_name, NULL);
        try_path (search, path,
                  strcmp (entry->d_name, name) == 0 ? 0 : OTHER_CASE_STEP);
      }
  closedir (listing);
}

static void
try_name_in_index (struct program_search *search, const char *name)
{
  AUTO_VECTOR build_list builds = { 0 };
  candidates_shortlist (
      program_index_find_name (search->programs->index, name),
      search->wanted->file->path, search->wanted->recording->date, &builds);
  VECTOR_FOR_EACH (build, &builds)
    {
      struct nearness nearness;
      const struct candidate *candidate = best_copy (search, build, &nearness);
      bool is_exact = strcmp (lbasename (candidate->path), name) == 0;
      size_t steps
          = FOLDER_STEP * nearness.distance + (is_exact ? 0 : OTHER_CASE_STEP);
      try_candidate (search, candidate, 0, (struct nearness){ steps, steps });
    }
}

static void
search_by_name (struct program_search *search, const char *folder)
{
  AUTO_FREE char *recorded = xstrdup (search->wanted->recorded->path);
  if (search->programs->index)
    try_name_in_index (search, dos_lbasename (recorded));
  try_name_in_folder (search, folder, dos_lbasename (recorded));
  if (*recorded != '/')
    recorded = reconcat (recorded, folder, "/", recorded, NULL);
  try_path (search, recorded, RECORDED_PATH_STEP);
}

/* eu-stackprof leaves a link to the program beside each profile.  */
static void
follow_build_id (struct program_search *search, const char *folder)
{
  AUTO_FREE char *link = concat (
      folder, "/gmon.", search->wanted->recording->build_id, ".exe", NULL);
  AUTO_FREE char *target = lrealpath (link);
  try_path (search, target, 0);
}

/* The choice among the programs that fit.  */

static int64_t
date_of (const struct trial *trial)
{
  return trial->image->status.st_mtime;
}

/* A profile comes from the last build before it.  */
static bool
date_favours (const struct program_search *search, const struct trial *a,
              const struct trial *b, int64_t margin)
{
  int64_t run = search->wanted->recording->date;
  return date_of (a) <= run
         && (date_of (b) > run + margin || date_of (b) < date_of (a) - margin);
}

static bool
is_better (const struct program_search *search, const struct trial *a,
           const struct trial *b)
{
  if (a->merit != b->merit)
    return a->merit > b->merit;
  if (is_after_run (search, date_of (a)) != is_after_run (search, date_of (b)))
    return is_after_run (search, date_of (b));
  if (a->nearness.cost != b->nearness.cost)
    return a->nearness.cost < b->nearness.cost;
  return date_favours (search, a, b, 0)
         || (!date_favours (search, b, a, 0)
             && strcmp (a->image->path, b->image->path) < 0);
}

/* It is no guess if each build of a program is kept with its own profiles. */
static bool
is_own_build (const struct trial *chosen, const struct trial *rival)
{
  return chosen->nearness.distance == 0 && rival->nearness.distance != 0
         && strcmp (lbasename (chosen->image->path),
                    lbasename (rival->image->path))
                == 0;
}

/* Put RIVAL in FOUND unless CHOSEN is simply nearer.  Return whether nothing
   decides between them.  */
static bool
weigh_rival (const struct program_search *search, const struct trial *chosen,
             const struct trial *rival, struct found *found)
{
  bool is_nearer = chosen->nearness.cost < rival->nearness.cost;
  if (is_nearer && chosen->nearness.distance < rival->nearness.distance
      && chosen->fit.verdict != FIT_NO_EVIDENCE)
    return false;
  found->rival = reconcat (found->rival, rival->image->path, NULL);
  found->tie_break = is_nearer ? "folder names" : "dates";
  if (chosen->fit.verdict == FIT_NO_EVIDENCE)
    return !is_own_build (chosen, rival);
  return !is_nearer
         && !date_favours (search, chosen, rival, SIGNIFICANT_SECONDS);
}

static bool
has_lines (const struct trial *trial)
{
  return trial->image->line_source != LINES_NONE;
}

static void
choose (struct program_search *search, struct found *found)
{
  struct trial *chosen = search->fitting.items;
  VECTOR_FOR_EACH (trial, &search->fitting)
    if (is_better (search, trial, chosen))
      chosen = trial;

  const struct trial *best = chosen;
  bool is_ambiguous = false;
  VECTOR_FOR_EACH (trial, &search->fitting)
    if (trial->merit != best->merit)
      continue;
    else if (trial->code != best->code && trial->image != best->image)
      is_ambiguous = is_ambiguous || weigh_rival (search, best, trial, found);
    /* Of the builds with the same code, prefer one with lines.  */
    else if (has_lines (trial)
             && (!has_lines (chosen) || is_better (search, trial, chosen)))
      chosen = trial;

  found->first = chosen->image->path;
  found->fit = chosen->fit;
  found->image = is_ambiguous ? NULL : chosen->image;
  VECTOR_PUSH (&search->programs->held, chosen->image);
  *chosen = (struct trial){ 0 };
}

struct error *
search_program (struct programs *programs, const struct wanted *wanted,
                struct found *found)
{
  struct program_search search = { .programs = programs, .wanted = wanted };
  struct program_index *index = programs->index;
  AUTO_FREE char *folder = path_folder (wanted->file->path);
  if (wanted->recorded)
    search_by_name (&search, folder);
  else if (*wanted->recording->build_id)
    follow_build_id (&search, folder);
  bool uses_index = index && (wanted->recorded || search.fitting.count == 0);
  if (uses_index && !wanted->recorded)
    search_index (&search);
  found->unreadable
      = uses_index && index->unreadable ? index->unreadable->message : NULL;
  found->nearest = search.nearest;
  found->untried = search.untried;
  if (search.fitting.count)
    choose (&search, found);
  else if (!search.error && found->unreadable)
    {
      search.error = error_new ("%s", found->unreadable);
      search.error->is_from_system = true;
    }
  VECTOR_FOR_EACH (trial, &search.fitting)
    trial_deinit (trial);
  free (search.fitting.items);
  return error_wrap (search.error, "%s", wanted->file->path);
}
