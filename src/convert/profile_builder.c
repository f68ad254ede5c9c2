#include "convert/profile_builder.h"

#include <inttypes.h>

#include "callstack/synth.h"
#include "convert/trace_stacks.h"

void
profile_builder_deinit (struct profile_builder *builder)
{
  profile_deinit (&builder->profile);
  notes_deinit (&builder->notes);
  recording_deinit (&builder->sum);
}

static struct error *
add_stacks (struct profile_builder *builder, const struct recording *recording,
            uint32_t thread)
{
  CLEANUP (graph_deinit) struct graph graph = { 0 };
  struct error *err = graph_init (
      &graph, recording, builder->profile.modules.items[0], &builder->profile);
  if (!err)
    synth_stacks (&graph, thread, &builder->profile);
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

static struct error *
add_recording (struct profile_builder *builder, const struct match *match)
{
  struct error *err = NULL;
  if (builder->per_file)
    {
      text_list_add (&builder->profile.notes, "Thread %" PRIu32 " is %s",
                     builder->notes.count, match->name);
      err = add_stacks (builder, match->recording, builder->notes.count);
    }
  else
    recording_add (&builder->sum, match->recording);
  fork_watch_add (&builder->notes.forks, match->image, match->name,
                  match->recording);
  return err;
}

/* Traces follow one another in time or, file by file, lie side by side.  */
static struct trace_position
next_position (struct profile_builder *builder, const char *path,
               const struct trace *trace)
{
  struct trace_position position = { path, 1, builder->trace_end };
  bool per_file = builder->per_file;
  if (per_file)
    position = (struct trace_position){ path, builder->trace_threads + 1, 0 };
  builder->trace_threads += (uint32_t)trace->threads.count;
  builder->trace_end = position.start + trace_rounds (trace) * trace->period;
  for (uint32_t i = 0;
       (per_file || trace->threads.count > 1) && i < trace->threads.count; i++)
    text_list_add (&builder->profile.notes,
                   "Thread %" PRIu32 " is %s, thread %" PRIu32,
                   position.first_thread + i, path, trace->threads.items[i]);
  return position;
}

static void
add_trace (struct profile_builder *builder, const struct match *match)
{
  const struct trace *trace = &match->recording->trace;
  struct trace_position position = next_position (builder, match->name, trace);
  trace_add_to_profile (trace, &match->modules, &position, &builder->profile,
                        &builder->notes.warnings);
}

static void
add_file (struct profile *profile, const char *name, size_t thread_count)
{
  for (size_t i = 0; i < thread_count; i++)
    VECTOR_PUSH (&profile->file_of_thread, (uint32_t)profile->files.count);
  text_list_add (&profile->files, "%s", name);
}

struct error *
profile_builder_add (struct profile_builder *builder,
                     const struct match *match)
{
  bool is_trace = trace_is_present (&match->recording->trace);
  if (match->image && builder->profile.modules.count == 0)
    VECTOR_PUSH (&builder->profile.modules, match->image);
  if (!is_trace && match->image)
    move_to_link_time (match->recording, &match->image->target,
                       match->fit.bias);
  struct error *err
      = notes_add (&builder->notes, match->name, match->recording,
                   is_trace ? 0 : match->fit.bias);
  if (builder->per_file)
    add_file (&builder->profile, match->name,
              is_trace ? match->recording->trace.threads.count : 1);
  if (!err && is_trace && match->modules.count)
    add_trace (builder, match);
  else if (!err && match->image)
    err = add_recording (builder, match);
  return error_wrap (err, "%s", match->name);
}

struct error *
profile_builder_finish (struct profile_builder *builder)
{
  struct error *err = notes_check_not_empty (&builder->notes);
  if (!err && !builder->per_file && !builder->notes.has_traces)
    err = error_wrap (add_stacks (builder, &builder->sum, 1), "%s",
                      builder->notes.first_name);
  VECTOR_FOR_EACH (module, &builder->profile.modules)
    if (!err)
      err = image_check_unchanged (*module);
  if (!err)
    notes_describe (&builder->notes, &builder->profile);
  return err;
}
