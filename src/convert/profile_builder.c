#include "convert/profile_builder.h"

#include <inttypes.h>

#include "convert/coverage.h"
#include "convert/trace_stacks.h"
#include "model/demangle.h"

void
profile_builder_init (struct profile_builder *builder, struct context *context,
                      unsigned threads)
{
  *builder = (struct profile_builder){
    .settings = &context->settings,
    .stacks = { .mode = context->settings.stack_mode, .threads = threads },
  };
}

void
profile_builder_deinit (struct profile_builder *builder)
{
  stack_queue_deinit (&builder->stacks);
  profile_deinit (&builder->profile);
  notes_deinit (&builder->notes);
  fork_filter_deinit (&builder->forks);
  report_image_deinit (&builder->reports);
  wide_bins_deinit (&builder->wide_bins);
  recording_deinit (&builder->sum);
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

/* Normalising only when the sum has doubled keeps the work in proportion to
   the parts, however small each is beside the sum.  */
static void
add_to_sum (struct profile_builder *builder, const struct recording *part)
{
  size_t arcs = builder->sum.arcs.count;
  recording_add (&builder->sum, builder->sorted_arcs, part);
  builder->sum_growth += recording_size (part) - part->arcs.count
                         + builder->sum.arcs.count - arcs;
  if (builder->sum_growth < builder->sum_size)
    return;
  recording_normalise (&builder->sum);
  builder->sum_size = recording_size (&builder->sum);
  builder->sorted_arcs = builder->sum.arcs.count;
  builder->sum_growth = 0;
}

void
profile_builder_start_run (struct profile_builder *builder, uint64_t cpu_time)
{
  moments_add (&builder->profile.runs.cpu, ++builder->started_runs,
               (double)cpu_time);
  fork_filter_start_run (&builder->forks);
}

/* The processes of a proved fork are one run.  */
static uint32_t
run_count (const struct profile_builder *builder)
{
  return builder->started_runs
             ? builder->started_runs
             : builder->notes.count - builder->forks.proved.count;
}

static struct moments *
moments_at (struct profile *profile, uint64_t address)
{
  uint64_t start = image_span_at (profile->modules.items[0], address).start;
  struct map_entry *entry
      = map_insert (&profile->runs.functions, &start, sizeof start);
  if (!entry->value)
    entry->value = XCNEW (struct moments);
  return entry->value;
}

/* Whole microseconds keep the sums exact, and so independent of order.  */
static void
add_to_moments (struct profile *profile, uint32_t run,
                const struct recording *recording)
{
  bool has_time = recording_totals (recording).seconds > 0;
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    if (histogram_is_time (histogram) == has_time)
      VECTOR_FOR_EACH (bin, &histogram->bins)
        {
          double value = (double)bin->count;
          if (has_time)
            value = round (value * MICROSECONDS_PER_SECOND / histogram->rate);
          moments_add (&profile->runs.total, run, value);
          moments_add (moments_at (profile, bin->start), run, value);
        }
}

/* Give the file NAME the next THREAD_COUNT threads, and return the first.  */
static uint32_t
add_file (struct profile *profile, const char *name, size_t thread_count)
{
  uint32_t first = (uint32_t)profile->file_of_thread.count + 1;
  for (size_t i = 0; i < thread_count; i++)
    VECTOR_PUSH (&profile->file_of_thread, (uint32_t)profile->files.count);
  text_list_add (&profile->files, "%s", name);
  return first;
}

static uint32_t
add_file_as_thread (struct profile *profile, const char *name)
{
  uint32_t thread = add_file (profile, name, 1);
  note_add (&profile->notes, NOTE_THREAD, "Thread %" PRIu32 " is %s", thread,
            name);
  return thread;
}

/* RECORDING is at the addresses of the profile's first module.  */
static struct error *
add_recording (struct profile_builder *builder, const char *name,
               struct recording *recording)
{
  struct profile *profile = &builder->profile;
  fork_filter_apply (&builder->forks, profile->modules.items[0], name,
                     recording);
  add_to_moments (profile, run_count (builder), recording);
  if (builder->settings->per_file)
    wide_bins_resolve (&builder->wide_bins, recording,
                       profile->modules.items[0]);
  add_to_sum (builder, recording);
  if (!builder->settings->per_file)
    return NULL;
  return stack_queue_add (&builder->stacks, name, recording,
                          add_file_as_thread (profile, name), profile);
}

/* Traces follow one another in time.  With --per-file, they all start at 0. */
static void
add_trace (struct profile_builder *builder, const struct match *match)
{
  struct profile *profile = &builder->profile;
  const struct trace *trace = &match->recording->trace;
  struct trace_position position = { match->name, 1, 0 };
  if (builder->settings->per_file)
    position.first_thread
        = add_file (profile, match->name, trace->threads.count);
  else
    position.start = builder->trace_end;
  builder->trace_end += trace_rounds (trace) * trace->period;
  if (builder->settings->per_file || trace->threads.count > 1)
    for (uint32_t i = 0; i < trace->threads.count; i++)
      note_add (&profile->notes, NOTE_THREAD,
                "Thread %" PRIu32 " is %s, thread %" PRIu32,
                position.first_thread + i, match->name,
                trace->threads.items[i]);
  moments_add (&profile->runs.total, run_count (builder),
               (double)trace->samples.count * trace->period);
  trace_add_to_profile (trace, &match->modules, &position, profile,
                        &builder->notes.warnings);
}

struct error *
profile_builder_add (struct profile_builder *builder,
                     const struct match *match)
{
  struct recording *recording = match->recording;
  bool is_trace = trace_is_present (&recording->trace);
  struct error *err = notes_add (&builder->notes, match->name, recording,
                                 is_trace ? 0 : match->fit.bias);
  if (err)
    return error_wrap (err, "%s", match->name);
  if (match->image && builder->profile.modules.count == 0)
    VECTOR_PUSH (&builder->profile.modules, match->image);
  if (is_trace && recording->trace.samples.count)
    add_trace (builder, match);
  else if (!match->image && builder->settings->per_file)
    add_file_as_thread (&builder->profile, match->name);
  if (is_trace || !match->image)
    return NULL;
  move_to_link_time (recording, &match->image->target, match->fit.bias);
  return add_recording (builder, match->name, recording);
}

void
profile_builder_add_empty (struct profile_builder *builder, const char *path)
{
  text_list_add (&builder->notes.empty, "%s", path);
  if (builder->settings->per_file)
    add_file_as_thread (&builder->profile, path);
}

static struct error *
check_report_is_whole (struct recording *report, bool force)
{
  const char *cut = report->report.cut;
  if (cut && !force)
    return error_advise (
        error_new ("%s", cut),
        "Get the whole report, or convert this part with --force",
        "Get the whole report, or convert this part without --batch and with "
        "--force");
  if (cut)
    text_list_add (&report->warnings, "Converted by --force, although %s.",
                   cut);
  return NULL;
}

struct error *
profile_builder_add_report (struct profile_builder *builder,
                            const struct profile_file *file,
                            struct recording *report,
                            const struct image *program)
{
  AUTO_FREE char *name
      = report->process ? xasprintf ("%s (%s)", file->path, report->process)
                        : xstrdup (file->path);
  struct error *err = check_report_is_whole (report, builder->settings->force);
  if (err || (err = notes_add (&builder->notes, name, report, 0)))
    return error_wrap (err, "%s", name);
  if (builder->notes.count == 1)
    VECTOR_PUSH (&builder->profile.modules, &builder->reports.names.image);
  if (builder->notes.count == 1 && program)
    text_list_add (&builder->notes.warnings,
                   "%s is gprof's text report, which has no addresses, so %s "
                   "is not used. For lines and code, give the gmon.out.",
                   file->path, program->path);
  if (builder->notes.count == 2 && report->process
      && !builder->settings->per_file)
    text_list_add (&builder->notes.warnings,
                   "%s holds several reports, which are added up. --per-file "
                   "keeps them apart.",
                   file->path);
  report_image_add (&builder->reports, report, &file->status);
  builder->reports.names.image.name_style
      = builder->settings->short_names ? NAMES_SHORT : 0;
  return add_recording (builder, name, report);
}

static struct error *
finish_stacks (struct profile_builder *builder)
{
  struct totals *totals = &builder->notes.totals;
  totals->samples -= builder->forks.removed_samples;
  totals->seconds -= builder->forks.removed_seconds;
  if (builder->sum_growth)
    recording_normalise (&builder->sum);
  if (!builder->settings->per_file)
    wide_bins_resolve (&builder->wide_bins, &builder->sum,
                       builder->profile.modules.items[0]);
  struct error *err = stack_queue_finish (
      &builder->stacks, builder->notes.first_name, &builder->sum,
      &builder->profile, &builder->notes.warnings);
  builder->notes.inferred_time = builder->stacks.inferred_time;
  return err;
}

/* Arcs that count samples have shaped the stacks, but they are not calls.  */
static void
drop_calls (struct profile *profile)
{
  size_t kept = 0;
  VECTOR_FOR_EACH (sample, &profile->samples)
    if (sample->metric != METRIC_CALLS)
      profile->samples.items[kept++] = *sample;
  profile->samples.count = kept;
}

/* Set the value of one independent sample.  If rates differ, use the lowest.
   After a possible fork, one sample may have a copy in each file of its
   run.  */
static void
finish_runs (struct profile_builder *builder)
{
  struct profile *profile = &builder->profile;
  const struct notes *notes = &builder->notes;
  uint32_t metric = profile_main_metric (profile);
  double value = metric != METRIC_TIME ? 1
                 : notes->lowest_rate > 0
                     ? MICROSECONDS_PER_SECOND / notes->lowest_rate
                     : 0;
  if (notes->totals.samples)
    value = fmax (value, (double)profile_total (profile, metric)
                             / (double)notes->totals.samples);
  double copies
      = builder->forks.possible.count / fmax (builder->started_runs, 1);
  profile->runs.sample_value = value * (1 + copies);
  profile->runs.count = run_count (builder);
}

struct error *
profile_builder_finish (struct profile_builder *builder)
{
  struct notes *notes = &builder->notes;
  struct error *err = builder->started_runs
                          ? NULL
                          : notes_check_not_empty (notes, &builder->profile);
  if (!err && builder->profile.file_of_thread.count > LAST_THREAD)
    err = error_new ("more than the limit of %d threads", LAST_THREAD);
  if (!err && notes->kind != KIND_TRACE)
    err = finish_stacks (builder);
  VECTOR_FOR_EACH (module, &builder->profile.modules)
    if (!err)
      err = image_check_unchanged (*module);
  if (err)
    return err;
  wide_bins_finish (&builder->wide_bins, &builder->profile, &notes->warnings);
  if (notes->kind == KIND_REPORT)
    VECTOR_PUSH (&builder->profile.lines,
                 report_image_lines (&builder->reports));
  finish_runs (builder);
  fork_filter_describe (&builder->forks, &notes->warnings);
  notes_describe (notes, &builder->profile);
  coverage_describe (&builder->profile);
  if (notes->kind == KIND_SAMPLED_ARCS)
    drop_calls (&builder->profile);
  return NULL;
}
