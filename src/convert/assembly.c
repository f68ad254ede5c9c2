#include "convert/assembly.h"

#include <inttypes.h>

#include "callstack/synth.h"
#include "convert/modules.h"
#include "convert/trace.h"

void
assembly_init (struct assembly *assembly, struct context *context,
               struct image *image)
{
  *assembly = (struct assembly){ .context = context, .image = image };
  if (image)
    VECTOR_PUSH (&assembly->profile.modules, image);
}

void
assembly_deinit (struct assembly *assembly)
{
  profile_deinit (&assembly->profile);
  facts_deinit (&assembly->facts);
  recording_deinit (&assembly->sum);
}

static struct error *
add_stacks (struct assembly *assembly, const struct recording *recording,
            uint32_t thread)
{
  CLEANUP (graph_deinit) struct graph graph = { 0 };
  struct error *err
      = graph_init (&graph, recording, assembly->image, &assembly->profile);
  if (!err)
    synth_stacks (&graph, thread, &assembly->profile);
  return err;
}

static void
move_to_link_time (struct recording *recording, const struct target *target,
                   uint64_t bias)
{
  bool moved = bias != 0;
  recording_rebase (recording, bias);
  VECTOR_FOR_EACH (arc, &recording->arcs)
    {
      uint64_t self = target_code_address (target, arc->self);
      uint64_t from = arc->from == ARC_FROM_OUTSIDE
                          ? arc->from
                          : target_code_address (target, arc->from);
      moved |= self != arc->self || from != arc->from;
      arc->self = self;
      arc->from = from;
    }
  if (moved)
    recording_normalise (recording);
}

static char *
recording_name (const char *path, const struct recording *recording)
{
  return recording->process ? xasprintf ("%s (%s)", path, recording->process)
                            : xstrdup (path);
}

struct error *
assembly_add (struct assembly *assembly, const char *path,
              struct recording *recording, uint64_t bias)
{
  AUTO_FREE char *name = recording_name (path, recording);
  move_to_link_time (recording, &assembly->image->target, bias);
  struct error *err = facts_add (&assembly->facts, name, recording, bias);
  if (err)
    return error_wrap (err, "%s", name);

  if (assembly->context->settings.per_file)
    {
      text_list_add (&assembly->profile.notes, "Thread %" PRIu32 " is %s",
                     assembly->facts.count, name);
      err = add_stacks (assembly, recording, assembly->facts.count);
    }
  else
    recording_add (&assembly->sum, recording);
  fork_watch_add (&assembly->facts.forks, assembly->image, name, recording);
  return error_wrap (err, "%s", name);
}

/* Traces follow one another in time or, file by file, lie side by side.  */
static struct trace_slot
next_slot (struct assembly *assembly, const char *path,
           const struct trace *trace)
{
  struct trace_slot slot = { path, 1, assembly->trace_end };
  bool per_file = assembly->context->settings.per_file;
  if (per_file)
    slot = (struct trace_slot){ path, assembly->trace_threads + 1, 0 };
  assembly->trace_threads += (uint32_t)trace->threads.count;
  assembly->trace_end = slot.start + trace_rounds (trace) * trace->period;
  for (uint32_t i = 0;
       (per_file || trace->threads.count > 1) && i < trace->threads.count; i++)
    text_list_add (&assembly->profile.notes,
                   "Thread %" PRIu32 " is %s, thread %" PRIu32,
                   slot.first_thread + i, path, trace->threads.items[i]);
  return slot;
}

struct error *
assembly_add_trace (struct assembly *assembly, const char *path,
                    const struct recording *recording,
                    const text_list *programs)
{
  CLEANUP (place_list_deinit) place_list places = { 0 };
  text_list *warnings = &assembly->facts.warnings;
  struct module_search search
      = { assembly->context, path, assembly->image, programs, warnings };
  struct error *err = facts_add (&assembly->facts, path, recording, 0);
  if (err)
    return error_wrap (err, "%s", path);
  if ((err = modules_find (&search, &recording->trace, &places)))
    return err;
  struct trace_slot slot = next_slot (assembly, path, &recording->trace);
  trace_add_to_profile (&recording->trace, &places, &slot, &assembly->profile,
                        warnings);
  return NULL;
}

struct error *
assembly_check_symbols (const struct image *image,
                        const struct recording *recording)
{
  if (assembly_can_name (image, recording))
    return NULL;
  return error_new ("%s: stripped of its symbols, and %s. Give an unstripped "
                    "copy, or a debug file or nm listing with --symbols",
                    image->path,
                    image->debug_problem ? image->debug_problem->message
                                         : "no debug file was found");
}

static struct error *
check_fit (struct assembly *assembly, const char *path,
           const struct recording *recording, uint64_t *bias)
{
  AUTO_FREE char *evidence = match_objection (
      recording, assembly->image, assembly->context->settings.bias, bias);
  if (!evidence)
    return NULL;
  struct error *err = image_check_unchanged (assembly->image);
  if (err)
    return err;
  AUTO_FREE char *name = recording_name (path, recording);
  return error_new ("%s does not belong to %s: %s", name,
                    assembly->image->path, evidence);
}

/* Turn ERR into a warning that ends with OUTCOME.  */
static void
tolerate (struct assembly *assembly, struct error *err, const char *outcome)
{
  text_list_add (&assembly->facts.warnings, "%s. %s", err->message, outcome);
  error_free (err);
}

struct error *
assembly_add_file (struct assembly *assembly, const char *path,
                   recording_list *recordings)
{
  bool force = assembly->context->settings.force;
  uint32_t count_before = assembly->facts.count;
  VECTOR_FOR_EACH (recording, recordings)
    {
      uint64_t bias;
      struct error *err
          = force ? NULL : assembly_check_symbols (assembly->image, recording);
      if (err)
        return err;
      err = check_fit (assembly, path, recording, &bias);
      bool is_last_hope = assembly->facts.count == count_before
                          && recording == VECTOR_LAST (recordings);
      if (err && !force && is_last_hope)
        return error_append (err,
                             ". Was the program rebuilt? Give the executable "
                             "that wrote the profile, or use --force");
      if (err)
        tolerate (assembly, err,
                  force ? "Converted by --force: names and lines may be wrong."
                        : "That process is left out.");
      if ((!err || force)
          && (err = assembly_add (assembly, path, recording, bias)))
        return err;
    }
  return NULL;
}

struct error *
assembly_finish (struct assembly *assembly)
{
  struct error *err = facts_check_not_empty (&assembly->facts);
  if (!err && !assembly->context->settings.per_file
      && !assembly->facts.has_traces)
    err = error_wrap (add_stacks (assembly, &assembly->sum, 1), "%s",
                      assembly->facts.first_name);
  VECTOR_FOR_EACH (module, &assembly->profile.modules)
    if (!err)
      err = image_check_unchanged (*module);
  if (!err)
    facts_describe (&assembly->facts, &assembly->profile);
  return err;
}
