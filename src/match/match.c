/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "match/match.h"

#include <inttypes.h>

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
  const struct trace_module *module = trace_main_module (&recording->trace);
  match->fit = module ? trace_judge_module (&recording->trace, module,
                                            match->image, programs->bias)
                      : fit_judge (recording, match->image, programs->bias);
}

static struct error *
explain_failure (const struct programs *programs, const struct found *found,
                 const char *path)
{
  if (!programs->finder)
    return error_advise (error_new ("%s is a profile", path),
                         "Name its executable before it, or give --symbols",
                         NULL);
  if (found->rival)
    return error_advise (
        error_new ("%s: ambiguous: %s the different builds %s and %s", path,
                   found->fit.verdict == FIT_NO_EVIDENCE
                       ? "it has only samples, which could be from any of"
                       : "nothing decides between",
                   found->first, found->rival),
        NULL, "Convert it on its own, or keep the others out of the search");
  if (found->nearest && found->untried)
    return error_advise (
        error_new (
            "%s: no executable near it fits. For the nearest, %s. Another %zu "
            "builds with code of that length were not tried",
            path, found->nearest, found->untried),
        NULL, "Put its executable beside it, or convert it without --batch");
  if (found->nearest)
    return error_advise (
        error_new ("%s: no executable fits. For the nearest, %s. Was it "
                   "rebuilt?",
                   path, found->nearest),
        NULL, "Name the folder that has the right one with --exe-path");
  return error_advise (error_new ("%s: no executable was found", path), NULL,
                       "Name the executable's folder with --exe-path");
}

static struct error *
find_program (struct programs *programs, const struct wanted *wanted,
              struct match *match)
{
  CLEANUP (found_deinit) struct found found = { 0 };
  recording_list *list;
  struct error *err = search_program (programs, wanted, &found);
  if (!err && !found.image)
    return explain_failure (programs, &found, wanted->file->path);
  if (err || (err = profile_file_parse (wanted->file, found.image, &list)))
    return err;
  set_recording (match, wanted->file, &list->items[wanted->process]);
  match->image = found.image;
  match->fit = found.fit;
  found.fit = (struct fit){ 0 };
  if (found.rival)
    text_list_add (&match->recording->warnings,
                   "%s was chosen by the %s; the different build %s fits too.",
                   found.image->path, found.tie_break, found.rival);
  if (found.unreadable)
    text_list_add (&match->recording->warnings,
                   "A program could not be considered: %s.", found.unreadable);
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
      /* Any program will do, but only one that fits can show the cause.  */
      set_recording (match, file, recording);
      if (programs->named)
        match->fit = fit_judge (recording, programs->named, programs->bias);
      if (match->fit.verdict >= FIT_LIKELY)
        match->image = programs->named;
      return NULL;
    }
  struct wanted wanted
      = { .file = file, .process = process, .recording = recording };
  if (programs->named)
    match_named (programs, file, recording, match);
  else if (trace_is_present (&recording->trace))
    set_recording (match, file, recording);
  else
    return find_program (programs, &wanted, match);
  return trace_find_modules (programs, file, recording, match->fit.bias,
                             &match->modules);
}

struct error *
match_check_names (const struct match *match)
{
  const struct image *image = match->image;
  if (recording_is_empty (match->recording))
    return NULL;
  if (trace_is_present (&match->recording->trace))
    return error_wrap (
        trace_check_modules (&match->recording->trace, &match->modules), "%s",
        match->name);
  if (image_can_name (image, match->recording))
    return NULL;
  return error_advise (
      error_new ("%s: stripped of its symbols, and %s", image->path,
                 image->debug_problem ? image->debug_problem->message
                                      : "no debug file was found"),
      "Give an unstripped copy, or a debug file or nm listing with --symbols",
      "Name the folder of an unstripped copy with --exe-path, or convert the "
      "profile without --batch and give --symbols");
}

/* What a program shows about its recording that the file alone does not.  */

static void
move_strays (struct recording *recording, const struct fit *fit)
{
  uint64_t arcs = 0, calls = 0;
  VECTOR_FOR_EACH (arc, &recording->arcs)
    if (callees_include (&fit->strays, arc->self))
      {
        arc->self = ARC_TO_UNKNOWN + fit->bias;
        arcs++;
        calls += arc->count;
      }
  if (arcs == 0)
    return;
  text_list_add (
      &recording->warnings,
      "%" PRIu64 " stray arc%s of %zu, with %" PRIu64 " call%s, led "
      "to no place that counts calls, and went under <Unknown>.",
      arcs, plural (arcs), recording->arcs.count, calls, plural (calls));
  recording_normalise (recording);
}

/* glibc records a place inside the callee.  gprof -s records its entry, and
   moves the caller's address off the grid, if only onto another grid line.  */
static void
detect_gprof_sum (struct recording *recording, const struct image *image,
                  uint64_t bias)
{
  VECTOR_FOR_EACH (arc, &recording->arcs)
    {
      uint64_t address
          = target_code_address (&image->target, arc->self - bias);
      const struct function *callee = image_function_at (image, address);
      if (callee && callee->start != address)
        return;
    }
  VECTOR_FOR_EACH (arc, &recording->arcs)
    arc->bucket = 0;
}

static size_t
function_number (const struct image *image, uint64_t address)
{
  const struct function *function = image_function_at (image, address);
  return function ? (size_t)(function - image->functions.items)
                  : image->functions.count;
}

/* A sample whose caller is in another file has no arc.  Its time must not go
   to the callers that do, so it gets an arc from outside.  */
static void
complete_sampled_arcs (struct recording *recording, const struct image *image,
                       uint64_t bias)
{
  size_t count = image->functions.count;
  AUTO_FREE uint64_t *sampled = XCNEWVEC (uint64_t, count + 1);
  AUTO_FREE uint64_t *placed = XCNEWVEC (uint64_t, count + 1);
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    VECTOR_FOR_EACH (bin, &histogram->bins)
      sampled[function_number (image, bin->start - bias)] += bin->count;
  VECTOR_FOR_EACH (arc, &recording->arcs)
    {
      size_t callee = function_number (image, arc->self - bias);
      placed[callee] += arc->count;
      if (callee < count)
        arc->self = image->functions.items[callee].start + bias;
    }
  for (size_t i = 0; i < count; i++)
    if (placed[i] && placed[i] < sampled[i])
      VECTOR_PUSH (&recording->arcs,
                   (struct arc){ ARC_FROM_OUTSIDE,
                                 image->functions.items[i].start + bias,
                                 sampled[i] - placed[i], 1 });
  recording_normalise (recording);
}

/* Cygwin's profiler and firmware write what looks like a C library's file.  */
static void
correct_writer (struct recording *recording, const struct image *image,
                uint64_t bias)
{
  struct address_range range
      = range_at_link_time (recording_range (recording), bias);
  if (image->target.system == SYSTEM_MINGW && recording->arcs.count == 0
      && range_is_section (range, image))
    {
      recording->range_rule = RANGE_SECTION;
      text_list_deinit (&recording->notes);
      recording->notes = (text_list){ 0 };
    }
  else if (recording->range_rule == RANGE_TO_ETEXT
           && !runtime_is_hosted (image))
    recording->range_rule = RANGE_FREE;
}

void
recording_reconcile (struct recording *recording, const struct image *image,
                     const struct fit *fit)
{
  if (recording->arcs_are_samples)
    complete_sampled_arcs (recording, image, fit->bias);
  else
    move_strays (recording, fit);
  if (recording->may_be_rewritten)
    detect_gprof_sum (recording, image, fit->bias);
  correct_writer (recording, image, fit->bias);
  if (fit->misplaced_bins)
    text_list_add (&recording->warnings,
                   "Some samples are where %s has no instruction. If another "
                   "build wrote the profile, the names are wrong.",
                   image->path);
  if (fit->verdict == FIT_NO_EVIDENCE)
    text_list_add (&recording->warnings,
                   "Nothing in the profile shows which build wrote it. If "
                   "that was not %s, the names are wrong.",
                   image->path);
}
