#include "convert/modules.h"

#include <dirent.h>
#include <strings.h>

#include "base/path.h"
#include "symbols/symbols.h"

/* The best file so far for one module.  */
struct choice
{
  const struct module_search *search;
  const struct trace_module *module;
  uint16_t machine; /* The program's; 0 if that is unknown.  */
  struct module_place place;
  uint64_t merit;
  bool is_ambiguous;
  char *obstacle; /* Why the first file of its name was not taken.  */
};

/* The last part of a Unix, DOS or Windows path.  */
static const char *
file_name (const struct trace_module *module)
{
  return dos_lbasename (module->path);
}

static void
list_folder (const char *folder, text_list *paths)
{
  DIR *listing = opendir (folder);
  if (!listing)
    return;
  for (const struct dirent *entry; (entry = readdir (listing));)
    text_list_add (paths, "%s/%s", folder, entry->d_name);
  closedir (listing);
}

/* Return NULL, or why the file PATH cannot be the module.  */
static char *
load (const struct choice *choice, const char *path,
      struct module_place *place)
{
  if (!symbols_is_program (path))
    return xasprintf ("%s is not an ELF or PE program", path);
  struct error *err = image_cache_get (&choice->search->context->images, path,
                                       NULL, &place->image);
  if (err)
    {
      char *message = xstrdup (err->message);
      error_free (err);
      return message;
    }
  if (choice->machine && choice->machine != place->image->target.machine)
    return xasprintf ("%s is for another processor", path);
  AUTO_FREE char *evidence
      = place->image->has_code
            ? module_objection (choice->module, place->image, &place->bias)
            : xstrdup ("it has no code");
  return evidence ? xasprintf ("%s does not fit: %s", path, evidence) : NULL;
}

/* The recorded date counts for more than NEARNESS, and that for more than
   the case of letters.  */
static void
consider (struct choice *choice, const char *path, size_t nearness)
{
  struct stat status;
  struct module_place place = { 0 };
  if (stat (path, &status) != 0)
    return;
  AUTO_FREE char *obstacle
      = S_ISREG (status.st_mode)
            ? load (choice, path, &place)
            : xasprintf ("%s is not a regular file", path);
  if (obstacle && !choice->obstacle)
    choice->obstacle = xstrdup (obstacle);
  uint64_t merit = (uint64_t)(status.st_mtime == choice->module->date) << 32
                   | (nearness + 1) << 1
                   | !strcmp (lbasename (path), file_name (choice->module));
  if (obstacle || !place.image || merit < choice->merit)
    return;
  if (choice->place.image && merit == choice->merit)
    choice->is_ambiguous
        |= place.image->identity != choice->place.image->identity;
  else
    choice->place = place, choice->merit = merit, choice->is_ambiguous = false;
}

/* How many folders the two paths start with alike.  */
static size_t
shared_folders (const char *a, const char *b)
{
  size_t count = 0;
  for (; *a && *a == *b; a++, b++)
    count += *a == '/';
  return count;
}

static void
choose (struct choice *choice, const char *folder, const text_list *paths)
{
  const char *name = file_name (choice->module);
  AUTO_FREE char *beside = concat (folder, "/", name, NULL);
  size_t depth = shared_folders (beside, beside);
  consider (choice, beside, 2 * depth + 1);
  VECTOR_FOR_EACH (path, paths)
    if (strcasecmp (lbasename (*path), name) == 0)
      {
        size_t shared = shared_folders (*path, beside);
        consider (choice, *path,
                  2 * shared + (shared == shared_folders (*path, *path)));
      }

  /* A relative name is taken from where the profile was written.  */
  AUTO_FREE char *recorded
      = *choice->module->path == '/'
            ? xstrdup (choice->module->path)
            : concat (folder, "/", choice->module->path, NULL);
  for (char *c = strrchr (recorded, '\0') - strlen (choice->module->path);
       (c = strchr (c, '\\'));)
    *c = '/';
  consider (choice, recorded, 2 * depth);
}

static struct module_place
find (const struct module_search *search, const struct trace_module *module,
      uint16_t machine, const char *folder, const text_list *paths)
{
  struct choice choice
      = { .search = search, .module = module, .machine = machine };
  choose (&choice, folder, paths);
  if (choice.place.image && !choice.is_ambiguous)
    {
      free (choice.obstacle);
      return choice.place;
    }
  AUTO_FREE char *obstacle = choice.obstacle;
  const char *cause
      = choice.is_ambiguous ? "different builds have its name" : obstacle;
  return (struct module_place){ .absence = cause ? xasprintf (
                                               "%s (%s)", module->path, cause)
                                                 : xstrdup (module->path) };
}

static struct error *
place_program (const struct module_search *search,
               const struct trace_module *module, struct module_place *place)
{
  place->image = search->program;
  AUTO_FREE char *evidence
      = module_objection (module, search->program, &place->bias);
  if (!evidence)
    return NULL;
  if (!search->context->settings.force)
    return error_new ("%s does not belong to %s: %s. Give the executable that "
                      "was sampled, or use --force",
                      search->profile, search->program->path, evidence);
  text_list_add (search->warnings,
                 "%s does not belong to %s: %s. Converted by --force: names "
                 "and lines may be wrong.",
                 search->profile, search->program->path, evidence);
  return NULL;
}

static struct error *
check_any_found (const struct module_search *search, const place_list *places)
{
  VECTOR_FOR_EACH (place, places)
    if (place->image)
      return NULL;
  if (search->context->settings.force)
    return NULL;
  if (places->count == 0)
    return error_new ("%s: names no program that was sampled",
                      search->profile);
  return error_new ("%s: its program %s was not found; name it before the "
                    "profile, or put it in the profile's folder",
                    search->profile, places->items->absence);
}

struct error *
modules_find (const struct module_search *search, const struct trace *trace,
              place_list *places)
{
  CLEANUP (text_list_deinit) text_list beside = { 0 };
  AUTO_FREE char *folder = path_folder (search->profile);
  struct bias given = search->context->settings.bias;
  uint16_t machine = 0;
  if (!search->programs)
    list_folder (folder, &beside);
  VECTOR_FOR_EACH (module, &trace->modules)
    {
      struct module_place place = { 0 };
      struct error *err = NULL;
      if (module->is_main && search->program)
        err = place_program (search, module, &place);
      else
        place = find (search, module, machine, folder,
                      search->programs ? search->programs : &beside);
      if (module->is_main && given.is_given)
        place.bias = given.value;
      if (module->is_main && place.image)
        machine = place.image->target.machine;
      VECTOR_PUSH (places, place);
      if (err)
        return err;
    }
  return check_any_found (search, places);
}
