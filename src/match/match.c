#include "match/match.h"

void
match_deinit (struct match *match)
{
  free (match->name);
  free (match->objection);
  loaded_module_list_deinit (&match->modules);
}

static void
set_recording (struct match *match, const struct profile_file *file,
               struct recording *recording)
{
  match->recording = recording;
  match->name = recording->process
                    ? xasprintf ("%s (%s)", file->path, recording->process)
                    : xstrdup (file->path);
}

void
match_named (const struct programs *programs, const struct profile_file *file,
             struct recording *recording, struct match *match)
{
  set_recording (match, file, recording);
  match->image = programs->named;
  VECTOR_FOR_EACH (module, &recording->trace.modules)
    if (module->is_main)
      {
        match->objection
            = module_objection (module, match->image, &match->bias);
        return;
      }
  struct fit fit = fit_judge (recording, match->image, programs->bias);
  match->bias = fit.bias;
  match->objection = fit.objection;
}

static struct loaded_module
find_module (struct programs *programs, const struct wanted *wanted)
{
  CLEANUP (found_deinit) struct found found = { 0 };
  search_program (programs, wanted, &found);
  struct loaded_module loaded = { .image = found.image, .bias = found.bias };
  const char *cause
      = found.rivals ? "different builds have its name" : found.nearest;
  if (!found.image)
    loaded.absence = cause ? xasprintf ("%s (%s)", wanted->module->path, cause)
                           : xstrdup (wanted->module->path);
  return loaded;
}

static void
find_modules (struct programs *programs, struct profile_file *file,
              struct match *match)
{
  struct wanted wanted = { .file = file };
  VECTOR_FOR_EACH (module, &match->recording->trace.modules)
    {
      wanted.module = module;
      struct loaded_module loaded
          = { .image = match->image, .bias = match->bias };
      if (!module->is_main || !match->image)
        loaded = find_module (programs, &wanted);
      if (module->is_main && programs->bias.is_given)
        loaded.bias = programs->bias.value;
      if (module->is_main && loaded.image)
        wanted.machine = loaded.image->target.machine;
      VECTOR_PUSH (&match->modules, loaded);
    }
}

static struct error *
find_program (struct programs *programs, const struct wanted *wanted,
              struct match *match)
{
  const char *path = wanted->file->path;
  CLEANUP (found_deinit) struct found found = { 0 };
  if (!programs->candidates)
    return error_new (
        "%s is a profile; name its executable before it, or give --symbols",
        path);
  search_program (programs, wanted, &found);
  match->image = found.image;
  match->bias = found.bias;
  if (found.image)
    return NULL;
  if (found.rivals)
    return error_new ("%s: ambiguous: the different builds %s fit equally and "
                      "are equally near. Convert it on its own, or move the "
                      "right one nearer",
                      path, found.rivals);
  if (found.nearest)
    return error_new ("%s: no executable fits. For the nearest, %s. Was it "
                      "rebuilt? Name the folder that has the right one with "
                      "--exe-path",
                      path, found.nearest);
  return error_new ("%s: no executable was found; name the folder that has it "
                    "with --exe-path",
                    path);
}

struct error *
match_process (struct programs *programs, struct profile_file *file,
               size_t process, struct match *match)
{
  recording_list *list;
  struct error *err = profile_file_parse (file, programs->named, &list);
  if (err)
    return err;
  if (!programs->named && !trace_is_present (&list->items[process].trace))
    {
      struct wanted wanted = { .file = file, .process = process };
      if ((err = find_program (programs, &wanted, match))
          || (err = profile_file_parse (file, match->image, &list)))
        return err;
    }
  if (programs->named)
    match_named (programs, file, &list->items[process], match);
  else
    set_recording (match, file, &list->items[process]);
  find_modules (programs, file, match);
  return NULL;
}

static struct error *
check_any_module (const struct match *match)
{
  VECTOR_FOR_EACH (module, &match->modules)
    if (module->image)
      return NULL;
  if (match->modules.count == 0)
    return error_new ("%s: names no program that was sampled", match->name);
  return error_new ("%s: its program %s was not found; name it before the "
                    "profile, or put it in the profile's folder",
                    match->name, match->modules.items->absence);
}

struct error *
match_check_names (const struct match *match)
{
  const struct image *image = match->image;
  if (trace_is_present (&match->recording->trace))
    return check_any_module (match);
  if (image_can_name (image, match->recording))
    return NULL;
  return error_new ("%s: stripped of its symbols, and %s. Give an unstripped "
                    "copy, or a debug file or nm listing with --symbols",
                    image->path,
                    image->debug_problem ? image->debug_problem->message
                                         : "no debug file was found");
}
