#include "match/match.h"

void
match_deinit (struct match *match)
{
  free (match->name);
  fit_deinit (&match->fit);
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
  const struct trace_module *main_module = NULL;
  VECTOR_FOR_EACH (module, &recording->trace.modules)
    if (module->is_main && !main_module)
      main_module = module;
  match->fit
      = fit_judge (recording, main_module, match->image, programs->bias);
}

static struct loaded_module
find_module (struct programs *programs, const struct wanted *wanted)
{
  CLEANUP (found_deinit) struct found found = { 0 };
  search_program (programs, wanted, &found);
  struct loaded_module loaded
      = { .image = found.image, .bias = found.fit.bias };
  const char *cause
      = found.rival ? "different builds have its name" : found.nearest;
  if (!found.image)
    loaded.absence = cause ? xasprintf ("%s (%s)", wanted->module->path, cause)
                           : xstrdup (wanted->module->path);
  return loaded;
}

static void
find_modules (struct programs *programs, struct profile_file *file,
              struct match *match)
{
  struct wanted wanted = { .file = file, .recording = match->recording };
  VECTOR_FOR_EACH (module, &match->recording->trace.modules)
    {
      wanted.module = module;
      struct loaded_module loaded
          = { .image = match->image, .bias = match->fit.bias };
      if (!module->is_main || !match->image)
        loaded = find_module (programs, &wanted);
      if (module->is_main && loaded.image)
        wanted.machine = loaded.image->target.machine;
      VECTOR_PUSH (&match->modules, loaded);
    }
}

static struct error *
explain_failure (const struct programs *programs, const struct found *found,
                 const char *path)
{
  if (!programs->index)
    return error_new (
        "%s is a profile; name its executable before it, or give --symbols",
        path);
  if (found->rival)
    return error_new (
        "%s: ambiguous: %s the different builds %s and %s. Convert it on its "
        "own, or keep the others out of the search",
        path,
        found->fit.verdict == FIT_NO_EVIDENCE
            ? "it has only samples, which could be from any of"
            : "nothing decides between",
        found->first, found->rival);
  if (found->nearest)
    return error_new ("%s: no executable fits. For the nearest, %s. Was it "
                      "rebuilt? Name the folder that has the right one with "
                      "--exe-path",
                      path, found->nearest);
  return error_new ("%s: no executable was found; name the folder that has it "
                    "with --exe-path",
                    path);
}

static struct error *
find_program (struct programs *programs, const struct wanted *wanted,
              struct match *match)
{
  CLEANUP (found_deinit) struct found found = { 0 };
  recording_list *list;
  search_program (programs, wanted, &found);
  if (!found.image)
    return explain_failure (programs, &found, wanted->file->path);
  struct error *err = profile_file_parse (wanted->file, found.image, &list);
  if (err)
    return err;
  set_recording (match, wanted->file, &list->items[wanted->process]);
  match->image = found.image;
  match->fit = found.fit;
  found.fit = (struct fit){ 0 };
  if (found.rival)
    text_list_add (&match->recording->warnings,
                   "%s was chosen by the %s; the different build %s fits too.",
                   found.image->path, found.tie_break, found.rival);
  return NULL;
}

struct error *
match_process (struct programs *programs, struct profile_file *file,
               size_t process, struct match *match)
{
  recording_list *list;
  struct error *err = profile_file_parse (file, programs->named, &list);
  if (err)
    return err;
  struct recording *recording = &list->items[process];
  if (recording_is_empty (recording))
    {
      /* What is wrong with it does not depend on any program.  */
      set_recording (match, file, recording);
      return NULL;
    }
  if (programs->named)
    match_named (programs, file, recording, match);
  else if (trace_is_present (&recording->trace))
    set_recording (match, file, recording);
  else
    return find_program (programs,
                         &(struct wanted){ file, process, recording, NULL, 0 },
                         match);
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
  if (recording_is_empty (match->recording))
    return NULL;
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
