/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "convert/convert.h"

#include <inttypes.h>

#include "callstack/stack_queue.h"
#include "convert/forks.h"
#include "convert/notes.h"
#include "convert/report_image.h"
#include "convert/steps.h"
#include "convert/wide_bins.h"
#include "model/demangle.h"
#include "report/certainty.h"

struct conversion
{
  struct context *context;
  struct programs programs;
  const struct settings *settings;
  struct stack_queue stacks;
  struct profile profile;
  struct notes notes;
  struct fork_filter forks;
  struct report_image reports;
  struct wide_bins wide_bins;
  struct recording sum;        /* What is still to be turned into stacks.  */
  size_t sum_size, sum_growth; /* In records: normalised, and added since.  */
  size_t sorted_arcs;          /* The arcs among those normalised.  */
  uint32_t started_runs;       /* 0 if each file counts as a run.  */
  uint64_t trace_end;          /* Of the latest, in microseconds.  */
  struct table table;
};

struct conversion *
conversion_new (struct context *context, struct image *named,
                const struct program_finder *finder, unsigned threads)
{
  struct conversion *conversion = XCNEW (struct conversion);
  conversion->context = context;
  conversion->programs = (struct programs){ .images = &context->images,
                                            .named = named,
                                            .finder = finder,
                                            .bias = context->settings.bias };
  conversion->settings = &context->settings;
  conversion->stacks.mode = context->settings.stack_mode;
  conversion->stacks.threads = threads;
  return conversion;
}

void
conversion_release (struct conversion **pointer)
{
  struct conversion *conversion = *pointer;
  table_deinit (&conversion->table);
  stack_queue_deinit (&conversion->stacks);
  profile_deinit (&conversion->profile);
  notes_deinit (&conversion->notes);
  fork_filter_deinit (&conversion->forks);
  report_image_deinit (&conversion->reports);
  wide_bins_deinit (&conversion->wide_bins);
  recording_deinit (&conversion->sum);
  programs_deinit (&conversion->programs);
  free (conversion);
}

struct conversion_result
conversion_result (const struct conversion *conversion)
{
  const struct profile *profile = &conversion->profile;
  const struct notes *notes = &conversion->notes;
  bool has_program = profile->modules.count && notes->kind != KIND_REPORT;
  return (struct conversion_result){ .program = has_program
                                                    ? profile->modules.items[0]
                                                    : NULL,
                                     .totals = &notes->totals,
                                     .warnings = &notes->warnings,
                                     .table = &conversion->table };
}

/* Adding recordings.  */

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
add_to_sum (struct conversion *conversion, const struct recording *part)
{
  size_t arcs = conversion->sum.arcs.count;
  recording_add (&conversion->sum, conversion->sorted_arcs, part);
  conversion->sum_growth += recording_size (part) - part->arcs.count
                            + conversion->sum.arcs.count - arcs;
  if (conversion->sum_growth < conversion->sum_size)
    return;
  recording_normalise (&conversion->sum);
  conversion->sum_size = recording_size (&conversion->sum);
  conversion->sorted_arcs = conversion->sum.arcs.count;
  conversion->sum_growth = 0;
}

void
conversion_start_run (struct conversion *conversion, uint64_t cpu_time)
{
  moments_add (&conversion->profile.runs.cpu, ++conversion->started_runs,
               (double)cpu_time);
  fork_filter_start_run (&conversion->forks);
}

/* The processes of a proved fork are one run.  */
static uint32_t
run_count (const struct conversion *conversion)
{
  return conversion->started_runs
             ? conversion->started_runs
             : conversion->notes.count - conversion->forks.proved.count;
}

static struct moments *
moments_at (struct profile *profile, uint64_t address)
{
  uint64_t start = image_span_at (profile->modules.items[0], address).start;
  struct map_entry *entry
      = map_insert (&profile->runs.functions, &start, sizeof start);
  if (!entry->value)
    entry->value = ARENA_NEW (&profile->arena, struct moments, 1);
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
add_recording (struct conversion *conversion, const char *name,
               struct recording *recording)
{
  struct profile *profile = &conversion->profile;
  fork_filter_apply (&conversion->forks, profile->modules.items[0], name,
                     recording);
  add_to_moments (profile, run_count (conversion), recording);
  if (conversion->settings->per_file)
    wide_bins_resolve (&conversion->wide_bins, recording,
                       profile->modules.items[0]);
  add_to_sum (conversion, recording);
  if (!conversion->settings->per_file)
    return NULL;
  return stack_queue_add (&conversion->stacks, name, recording,
                          add_file_as_thread (profile, name), profile);
}

/* Traces follow one another in time.  With --per-file, they all start at 0. */
static void
add_trace (struct conversion *conversion, const struct match *match)
{
  struct profile *profile = &conversion->profile;
  const struct trace *trace = &match->recording->trace;
  bool per_file = conversion->settings->per_file;
  uint32_t first_thread
      = per_file ? add_file (profile, match->name, trace->threads.count) : 1;
  uint64_t start = per_file ? 0 : conversion->trace_end;
  conversion->trace_end += trace_rounds (trace) * trace->period;
  if (per_file || trace->threads.count > 1)
    for (uint32_t i = 0; i < trace->threads.count; i++)
      note_add (&profile->notes, NOTE_THREAD,
                "Thread %" PRIu32 " is %s, thread %" PRIu32, first_thread + i,
                match->name, trace->threads.items[i]);
  moments_add (&profile->runs.total, run_count (conversion),
               (double)trace->samples.count * trace->period);
  trace_add_to_profile (match, first_thread, start, profile,
                        &conversion->notes.warnings);
}

struct error *
conversion_add_match (struct conversion *conversion, const struct match *match)
{
  struct recording *recording = match->recording;
  bool is_trace = trace_is_present (&recording->trace);
  struct error *err = notes_add (&conversion->notes, match->name, recording,
                                 is_trace ? 0 : match->fit.bias);
  if (err)
    return error_wrap (err, "%s", match->name);
  if (match->image && conversion->profile.modules.count == 0)
    VECTOR_PUSH (&conversion->profile.modules, match->image);
  if (is_trace && recording->trace.samples.count)
    add_trace (conversion, match);
  else if (!match->image && conversion->settings->per_file)
    add_file_as_thread (&conversion->profile, match->name);
  if (is_trace || !match->image)
    return NULL;
  move_to_link_time (recording, &match->image->target, match->fit.bias);
  return add_recording (conversion, match->name, recording);
}

void
conversion_add_empty (struct conversion *conversion, const char *path)
{
  text_list_add (&conversion->notes.empty, "%s", path);
  if (conversion->settings->per_file)
    add_file_as_thread (&conversion->profile, path);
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

static struct error *
add_report (struct conversion *conversion, const struct profile_file *file,
            struct recording *report)
{
  const struct image *program = conversion->programs.named;
  AUTO_FREE char *name
      = report->process ? xasprintf ("%s (%s)", file->path, report->process)
                        : xstrdup (file->path);
  struct error *err
      = check_report_is_whole (report, conversion->settings->force);
  if (err || (err = notes_add (&conversion->notes, name, report, 0)))
    return error_wrap (err, "%s", name);
  if (conversion->notes.count == 1)
    VECTOR_PUSH (&conversion->profile.modules,
                 &conversion->reports.names.image);
  if (conversion->notes.count == 1 && program)
    text_list_add (&conversion->notes.warnings,
                   "%s is gprof's text report, which has no addresses, so %s "
                   "is not used. For lines and code, give the gmon.out.",
                   file->path, program->path);
  if (conversion->notes.count == 2 && report->process
      && !conversion->settings->per_file)
    text_list_add (&conversion->notes.warnings,
                   "%s holds several reports, which are added up. --per-file "
                   "keeps them apart.",
                   file->path);
  report_image_add (&conversion->reports, report, &file->status);
  conversion->reports.names.image.name_style
      = conversion->settings->short_names ? NAMES_SHORT : 0;
  return add_recording (conversion, name, report);
}

/* A mismatch is only a warning under --force, or if a later process of the
   file may match.  */
static struct error *
add_mismatch (struct conversion *conversion, const struct match *match,
              bool is_last_chance)
{
  bool force = conversion->settings->force;
  struct error *err = image_check_unchanged (match->image);
  if (err)
    return err;
  AUTO_FREE char *verdict
      = xasprintf ("%s does not belong to %s: %s", match->name,
                   match->image->path, match->fit.objection);
  bool is_older = match->image->status.st_mtime < match->recording->date;
  if (is_last_chance && !force)
    return error_advise (
        error_new ("%s%s", verdict,
                   is_older ? "" : ". Was the program rebuilt?"),
        "Give the executable that wrote the profile, or use --force", NULL);
  text_list_add (&conversion->notes.warnings, "%s. %s", verdict,
                 force ? "Converted by --force: names and lines may be wrong."
                       : "That process is left out.");
  return force ? conversion_add_match (conversion, match) : NULL;
}

static struct error *
add_process (struct conversion *conversion, struct profile_file *file,
             size_t process, bool is_last_chance)
{
  CLEANUP (match_deinit) struct match match = { 0 };
  recording_list *list;
  struct error *err
      = profile_file_parse (file, conversion->programs.named, &list);
  if (err)
    return err;
  if (report_is_present (&list->items[process].report))
    return add_report (conversion, file, &list->items[process]);
  err = match_process (&conversion->programs, file, process, &match);
  if (!err && !conversion->settings->force)
    err = match_check_names (&match);
  if (err)
    return err;
  if (match.image && process == 0)
    notes_add_date (&conversion->notes, file->path, &file->status,
                    match.image);
  if (match.image && match.fit.objection)
    return add_mismatch (conversion, &match, is_last_chance);
  if (match.image)
    {
      notes_add_library_signs (&conversion->notes, match.recording,
                               match.image, match.fit.bias);
      recording_reconcile (match.recording, match.image, &match.fit);
    }
  return conversion_add_match (conversion, &match);
}

struct error *
conversion_add (struct conversion *conversion, struct profile_file *file,
                size_t process)
{
  recording_list *recordings = NULL;
  struct error *err = context_check_cancel (conversion->context);
  if (err)
    return err;
  if (process != ALL_PROCESSES)
    return add_process (conversion, file, process, true);

  const struct notes *notes = &conversion->notes;
  uint32_t added_before = notes->count;
  err = profile_file_parse (file, conversion->programs.named, &recordings);
  for (size_t i = 0; !err && i < recordings->count; i++)
    err = add_process (conversion, file, i,
                       i + 1 == recordings->count
                           && notes->count == added_before);
  return err;
}

/* Finishing.  */

static struct error *
finish_stacks (struct conversion *conversion)
{
  struct totals *totals = &conversion->notes.totals;
  totals->samples -= conversion->forks.removed_samples;
  totals->seconds -= conversion->forks.removed_seconds;
  if (conversion->sum_growth)
    recording_normalise (&conversion->sum);
  if (!conversion->settings->per_file)
    wide_bins_resolve (&conversion->wide_bins, &conversion->sum,
                       conversion->profile.modules.items[0]);
  struct error *err = stack_queue_finish (
      &conversion->stacks, conversion->notes.first_name, &conversion->sum,
      &conversion->profile, &conversion->notes.warnings);
  conversion->notes.inferred_time = conversion->stacks.inferred_time;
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
finish_runs (struct conversion *conversion)
{
  struct profile *profile = &conversion->profile;
  const struct notes *notes = &conversion->notes;
  uint32_t metric = profile_main_metric (profile);
  double value = metric != METRIC_TIME ? 1
                 : notes->lowest_rate > 0
                     ? MICROSECONDS_PER_SECOND / notes->lowest_rate
                     : 0;
  if (notes->totals.samples)
    value = fmax (value, (double)profile_total (profile, metric)
                             / (double)notes->totals.samples);
  double copies
      = conversion->forks.possible.count / fmax (conversion->started_runs, 1);
  profile->runs.sample_value = value * (1 + copies);
  profile->runs.count = run_count (conversion);
}

/* Fail if there is nothing in it, not even a CPU time.  */
static struct error *
finish_profile (struct conversion *conversion)
{
  struct notes *notes = &conversion->notes;
  struct error *err
      = conversion->started_runs
            ? NULL
            : notes_check_not_empty (notes, &conversion->profile);
  if (!err && conversion->profile.file_of_thread.count > LAST_THREAD)
    err = error_new ("more than the limit of %d threads", LAST_THREAD);
  if (!err && notes->kind != KIND_TRACE)
    err = finish_stacks (conversion);
  VECTOR_FOR_EACH (module, &conversion->profile.modules)
    if (!err)
      err = image_check_unchanged (*module);
  if (err)
    return err;
  wide_bins_finish (&conversion->wide_bins, &conversion->profile,
                    &notes->warnings);
  if (notes->kind == KIND_REPORT)
    VECTOR_PUSH (&conversion->profile.lines,
                 report_image_lines (&conversion->reports));
  finish_runs (conversion);
  fork_filter_describe (&conversion->forks, &notes->warnings);
  notes_describe (notes, &conversion->profile);
  if (notes->kind == KIND_SAMPLED_ARCS)
    drop_calls (&conversion->profile);
  return NULL;
}

static struct error *
add_lines (struct conversion *conversion, struct output_needs needs)
{
  const struct settings *settings = conversion->settings;
  struct profile *profile = &conversion->profile;
  text_list *warnings = &conversion->notes.warnings;
  if (!needs.lines && !settings->inline_frames)
    return NULL;
  enum line_detail detail
      = needs.inlined_callees ? DETAIL_CALLEES : DETAIL_LINES;
  struct error *err = profile_lines_add (
      settings->inline_frames ? DETAIL_FRAMES : detail, profile, warnings);
  if (!err && needs.sources && settings->archive == ARCHIVE_SOURCES)
    sources_choose (profile, warnings);
  return err;
}

struct error *
conversion_finish (struct conversion *conversion, struct output_needs needs)
{
  struct context *context = conversion->context;
  struct error *err = finish_profile (conversion);
  if (!err)
    err = add_lines (conversion, needs);
  if (err || (err = context_check_cancel (context)))
    return err;
  note_add_each (&conversion->profile.notes, NOTE_WARNING,
                 &conversion->notes.warnings);
  table_init (&conversion->table, &conversion->profile);
  if (conversion->table.has_inclusive)
    certainty_describe (&conversion->table.functions, conversion->table.total,
                        &conversion->profile.notes);
  return NULL;
}

static struct output_needs
needs_of (const struct outputs *outputs)
{
  const struct export_file *files = outputs->exports.files;
  bool has_experiment = outputs->experiment.path;
  struct output_needs needs = { .lines = has_experiment,
                                .inlined_callees = files[EXPORT_PPROF].name,
                                .sources = has_experiment };
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    {
      needs.lines |= files[i].name && export_formats[i].needs_lines;
      needs.sources |= files[i].name && export_formats[i].holds_sources;
    }
  return needs;
}

struct error *
conversion_write (struct conversion *conversion, struct outputs *outputs)
{
  const struct context *context = conversion->context;
  struct error *err = conversion_finish (conversion, needs_of (outputs));
  if (err
      || (err = outputs_stage (outputs, &conversion->table,
                               context->settings.archive != ARCHIVE_OFF))
      || (err = context_check_cancel (context)))
    return err;
  return outputs_commit (outputs, &conversion->notes.warnings);
}
