#include "match/search.h"

#include <dirent.h>
#include <strings.h>

#include "base/path.h"
#include "match/load_map.h"
#include "symbols/symbols.h"

/* A stripped copy fits as well as the original, but ranks below all others. */
enum
{
  MERIT_OF_NAMES = FIT_CERTAIN,
  BEST_MERIT = MERIT_OF_NAMES + FIT_CERTAIN
};

struct trial
{
  struct image *image;
  uint64_t bias;
  unsigned merit;
  size_t distance;
  char *objection; /* NULL if it fits.  */
};

struct search
{
  struct programs *programs;
  const struct wanted *wanted;
  struct trial best;
  const struct image *rival; /* Another build that is as good.  */
  char *nearest;
  size_t nearest_distance;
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
  free (found->rivals);
  free (found->nearest);
}

/* The recorded date counts for more than nearness.  */
static void
try_module (const struct wanted *wanted, struct trial *trial)
{
  const struct image *image = trial->image;
  trial->merit = 1U + (image->status.st_mtime == wanted->module->date);
  if (wanted->machine && wanted->machine != image->target.machine)
    trial->objection = xstrdup ("it is for another processor");
  else
    trial->objection = module_objection (wanted->module, image, &trial->bias);
}

static struct error *
try_recording (const struct search *search, struct trial *trial)
{
  recording_list *recordings;
  struct error *err
      = profile_file_parse (search->wanted->file, trial->image, &recordings);
  if (err)
    return err;
  const struct recording *recording
      = &recordings->items[search->wanted->process];
  struct fit fit = fit_judge (recording, trial->image, search->programs->bias);
  trial->bias = fit.bias;
  trial->objection = fit.objection;
  trial->merit = fit.verdict
                 + MERIT_OF_NAMES * image_can_name (trial->image, recording);
  return NULL;
}

static void
run_trial (const struct search *search, const char *path, struct trial *trial)
{
  struct error *err = search->wanted->module && !symbols_is_program (path)
                          ? error_new ("it is not an ELF or PE program")
                          : image_cache_get (search->programs->images, path,
                                             NULL, &trial->image);
  if (!err && !trial->image->has_code)
    trial->objection = xstrdup ("it has no code");
  else if (!err && search->wanted->module)
    try_module (search->wanted, trial);
  else if (!err)
    err = try_recording (search, trial);
  if (err)
    trial->objection = xstrdup (err->message);
  error_free (err);
}

static void
consider (struct search *search, const char *path, size_t distance)
{
  struct trial *best = &search->best, trial = { .distance = distance };
  if ((best->merit == BEST_MERIT && distance > best->distance)
      || access (path, F_OK) != 0)
    return;
  run_trial (search, path, &trial);
  if (trial.objection)
    {
      if (!search->nearest || distance < search->nearest_distance)
        {
          search->nearest
              = reconcat (search->nearest, path, ", ", trial.objection, NULL);
          search->nearest_distance = distance;
        }
    }
  else if (trial.merit > best->merit
           || (trial.merit == best->merit && distance < best->distance))
    {
      struct trial beaten = *best;
      *best = trial;
      trial = beaten;
      search->rival = NULL;
    }
  else if (trial.merit == best->merit && distance == best->distance
           && trial.image->identity != best->image->identity)
    search->rival = trial.image;
  free (trial.objection);
  if (trial.image)
    image_cache_release (trial.image);
}

/* A module's name comes from inside the profile, in the spelling of Unix, DOS
   or Windows.  The path that it records ranks just below the profile's own
   folder, and a name in another case just below the exact one.  */
static void
consider_by_name (struct search *search, const text_list *paths)
{
  const char *profile = search->wanted->file->path;
  AUTO_FREE char *recorded = xstrdup (search->wanted->module->path);
  for (char *c = recorded; (c = strchr (c, '\\'));)
    *c = '/';
  const char *name = dos_lbasename (recorded);
  AUTO_FREE char *folder = path_folder (profile);
  AUTO_FREE char *beside = concat (folder, "/", name, NULL);
  consider (search, beside, 0);
  VECTOR_FOR_EACH (path, paths)
    if (strcasecmp (lbasename (*path), name) == 0)
      consider (search, *path,
                4 * path_distance (*path, beside)
                    + (strcmp (lbasename (*path), name) != 0));
  if (*recorded != '/')
    recorded = reconcat (recorded, folder, "/", recorded, NULL);
  consider (search, recorded, 2);
}

static void
list_neighbours (const char *path, text_list *paths)
{
  AUTO_FREE char *folder = path_folder (path);
  DIR *listing = opendir (folder);
  if (!listing)
    return;
  for (const struct dirent *entry; (entry = readdir (listing));)
    text_list_add (paths, "%s/%s", folder, entry->d_name);
  closedir (listing);
}

void
search_program (struct programs *programs, const struct wanted *wanted,
                struct found *found)
{
  CLEANUP (text_list_deinit) text_list neighbours = { 0 };
  const text_list *paths
      = programs->candidates ? programs->candidates : &neighbours;
  struct search search = { .programs = programs, .wanted = wanted };
  if (!programs->candidates)
    list_neighbours (wanted->file->path, &neighbours);
  if (wanted->module)
    consider_by_name (&search, paths);
  else
    VECTOR_FOR_EACH (path, paths)
      consider (&search, *path, path_distance (*path, wanted->file->path));

  found->nearest = search.nearest;
  found->bias = search.best.bias;
  if (search.best.image)
    VECTOR_PUSH (&programs->held, search.best.image);
  if (search.rival)
    found->rivals
        = concat (search.best.image->path, " and ", search.rival->path, NULL);
  else
    found->image = search.best.image;
}
