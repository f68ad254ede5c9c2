/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "match/search.h"

#include <dirent.h>
#include <strings.h>

#include "base/path.h"
#include "program/program.h"
#include "program/symbols.h"

enum
{
  /* Files that were copied together get dates this close, in any order.  */
  SIGNIFICANT_SECONDS = 300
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
  /* Without symbols, the calls may be impossible to confirm.  */
  bool has_evidence = trial->fit.verdict >= FIT_LIKELY;
  trial->merit = has_evidence;
  trial->merit
      += trial->fit.verdict == FIT_CERTAIN
         || (has_evidence && !image_can_name (trial->image, recording));
  return NULL;
}

static struct error *
judge (const struct program_search *search, const char *path, const char *file,
       struct trial *trial)
{
  struct error *err = image_cache_get_copy (search->programs->images, file,
                                            path, &trial->image);
  if (err)
    return err;
  if (!image_is_program (trial->image))
    return error_new ("it has no code");
  const struct recorded_file *named = search->wanted->recorded;
  if (named)
    {
      trial->fit = named->judge (named->context, trial->image,
                                 search->programs->bias);
      /* A file that has the recorded date beats a nearer one.  */
      trial->merit = trial->image->status.st_mtime == named->date;
    }
  else
    err = judge_recording (search, trial);
  /* Code that cannot be read looks like the wrong code.  */
  return err || !trial->fit.objection ? err
                                      : image_check_unchanged (trial->image);
}

/* How far the length of IMAGE's code is from that of the profiled range.  A
   library beside a rebuilt program is not the one to tell the user about.  */
static uint64_t
misfit_of (const struct program_search *search, const struct image *image)
{
  if (!image || runtime_lacks_writer (image))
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
  char **nearest = &search->found->nearest;
  uint64_t misfit = misfit_of (search, image);
  if (*nearest
      && (distance == search->nearest_distance
              ? misfit >= search->nearest_misfit
              : distance > search->nearest_distance))
    return;
  *nearest = reconcat (*nearest, path, ", ", cause, NULL);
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

static uint64_t
code_of (const struct program_search *search, const struct image *image)
{
  uint64_t hash = search->wanted->recorded ? 0 : program_hash_code (image);
  return hash ? hash + image->sections.items->start : image->identity;
}

struct trial *
search_try (struct program_search *search, const char *file,
            struct standing standing)
{
  const char *path = standing.path;
  struct trial trial = { .standing = standing };
  struct error *err = judge (search, path, file, &trial);
  const char *objection = err ? err->message : trial.fit.objection;
  bool has_evidence = !objection && trial.fit.verdict >= FIT_LIKELY;
  if (objection && !search->needs_evidence)
    note_refusal (search, path, standing.distance, trial.image, objection);
  bool fits = has_evidence || (!objection && !search->needs_evidence);
  if (fits)
    {
      trial.code = code_of (search, trial.image);
      trial.standing.path = trial.image->path;
      trial.standing.date = trial.image->status.st_mtime;
      search->has_evidence |= has_evidence;
      VECTOR_PUSH (&search->fitting, trial);
    }
  else
    trial_deinit (&trial);
  if (err && err->is_from_system && !search->error)
    search->error = err;
  else
    error_free (err);
  return fits ? VECTOR_LAST (&search->fitting) : NULL;
}

bool
search_is_after_run (const struct program_search *search, int64_t date)
{
  int64_t run = search->wanted->recording->date;
  return run && date > run + SIGNIFICANT_SECONDS;
}

/* PATH comes from inside a profile, so only a program is loaded from it.  */
static void
try_path (struct program_search *search, char *path, size_t distance)
{
  if (symbols_is_program (path))
    search_try (search, path,
                (struct standing){ path, 0, distance, distance });
  else if (access (path, F_OK) == 0)
    note_refusal (search, path, distance, NULL,
                  "it is not an ELF or PE program");
}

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
search_by_name (struct program_search *search, const char *folder)
{
  AUTO_FREE char *recorded = xstrdup (search->wanted->recorded->path);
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

/* A profile comes from the last build before it.  */
static bool
date_favours (const struct program_search *search, int64_t a, int64_t b,
              int64_t margin)
{
  int64_t run = search->wanted->recording->date;
  return a <= run && (b > run + margin || b < a - margin);
}

bool
search_prefers (const struct program_search *search, struct standing a,
                struct standing b)
{
  if (search_is_after_run (search, a.date)
      != search_is_after_run (search, b.date))
    return search_is_after_run (search, b.date);
  if (a.cost != b.cost)
    return a.cost < b.cost;
  return date_favours (search, a.date, b.date, 0)
         || (!date_favours (search, b.date, a.date, 0)
             && strcmp (a.path, b.path) < 0);
}

static bool
is_better (const struct program_search *search, const struct trial *a,
           const struct trial *b)
{
  return a->merit != b->merit
             ? a->merit > b->merit
             : search_prefers (search, a->standing, b->standing);
}

/* It is no guess if each build of a program is kept with its own profiles. */
static bool
is_own_build (const struct trial *chosen, const struct trial *rival)
{
  return chosen->standing.distance == 0 && rival->standing.distance != 0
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
  bool is_nearer = chosen->standing.cost < rival->standing.cost;
  if (is_nearer && chosen->standing.distance < rival->standing.distance
      && chosen->fit.verdict != FIT_NO_EVIDENCE)
    return false;
  found->rival = reconcat (found->rival, rival->image->path, NULL);
  found->tie_break = is_nearer ? "folder names" : "dates";
  if (chosen->fit.verdict == FIT_NO_EVIDENCE)
    return !is_own_build (chosen, rival);
  return !is_nearer
         && !date_favours (search, chosen->standing.date, rival->standing.date,
                           SIGNIFICANT_SECONDS);
}

/* Builds with the same code differ in how much they can tell of it.  */
static unsigned
detail_of (const struct program_search *search, const struct trial *trial)
{
  return 4U * (trial->merit >= MERIT_OF_RECORD)
         + 2U * image_can_name (trial->image, search->wanted->recording)
         + (trial->image->line_source != LINES_NONE);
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
    if (trial->code != best->code && trial->image != best->image)
      is_ambiguous = is_ambiguous
                     || (trial->merit == best->merit
                         && weigh_rival (search, best, trial, found));
    else if (detail_of (search, trial) != detail_of (search, chosen)
                 ? detail_of (search, trial) > detail_of (search, chosen)
                 : is_better (search, trial, chosen))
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
  struct program_search search = { programs, wanted, .found = found };
  AUTO_FREE char *folder = path_folder (wanted->file->path);
  if (wanted->recorded)
    search_by_name (&search, folder);
  else if (*wanted->recording->build_id)
    follow_build_id (&search, folder);
  if (programs->finder && (wanted->recorded || search.fitting.count == 0))
    programs->finder->try_more (programs->finder, &search);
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
