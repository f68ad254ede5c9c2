/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "convert/notes.h"

#include <inttypes.h>
#include <time.h>

#include "program/machine/mcount.h"

enum
{
  /* Files that were copied together differ in date by less than this.  */
  COPY_SECONDS = 2,

  /* A run loses about one tick, which matters in runs shorter than this.  */
  FEW_TICKS = 5,

  /* A stub is one jump, so even this little time in stubs stands for much more
   * behind them.  */
  SIGNIFICANT_PERCENT = 5,
  SIGNIFICANT_SAMPLES = 3
};

/* glibc's mcount saves the registers, takes a lock and searches a table.  A
   call takes about 7 ns on a current x86-64; this allows for faster ones.  */
static const double MCOUNT_SECONDS = 3e-9;

void
notes_deinit (struct notes *notes)
{
  free (notes->first_name);
  text_list_deinit (&notes->empty);
  text_list_deinit (&notes->older);
  text_list_deinit (&notes->remarks);
  text_list_deinit (&notes->warnings);
}

void
notes_add_date (struct notes *notes, const char *path,
                const struct stat *status, const struct image *program)
{
  /* A listing or a debug file is often made long after the build.  */
  if (!S_ISREG (status->st_mode) || !program->has_code)
    return;
  struct timespec built = program->status.st_mtim, written = status->st_mtim;
  double age = difftime (built.tv_sec, written.tv_sec)
               + (double)(built.tv_nsec - written.tv_nsec) / 1e9;
  notes->program = program->path;
  notes->has_newer |= age <= 0;
  notes->has_much_older |= age >= COPY_SECONDS;
  if (age > 0)
    text_list_add (&notes->older, "%s", path);
}

/* A static program has stubs too, for variants of functions like memcpy.  */
void
notes_add_library_signs (struct notes *notes,
                         const struct recording *recording,
                         const struct image *image, uint64_t bias)
{
  if (recording->range_rule != RANGE_TO_ETEXT
      || recording->histograms.count != 1
      || !image_imports (image, "__libc_start_main"))
    return;
  VECTOR_FOR_EACH (arc, &recording->arcs)
    if (!image_section_at (image, arc->self - bias))
      notes->calls_out += arc->count;
  VECTOR_FOR_EACH (bin, &recording->histograms.items->bins)
    {
      const struct function *function
          = image_function_at (image, bin->start - bias);
      notes->samples += bin->count;
      if (function && function->kind == FUNCTION_STUB)
        notes->samples_in_stubs += bin->count;
    }
}

static enum recording_kind
kind_of (const struct recording *recording)
{
  return trace_is_present (&recording->trace)     ? KIND_TRACE
         : recording->arcs_are_samples            ? KIND_SAMPLED_ARCS
         : report_is_present (&recording->report) ? KIND_REPORT
                                                  : KIND_COUNTED_ARCS;
}

struct error *
notes_add (struct notes *notes, const char *name,
           const struct recording *recording, uint64_t bias)
{
  static const char *const differences[] = {
    [KIND_REPORT] = "only one of them is a text report",
    [KIND_SAMPLED_ARCS]
    = "the arcs of one count calls and those of the other samples",
    [KIND_TRACE] = "only one of them has a timeline",
  };
  enum recording_kind kind = kind_of (recording);
  if (notes->count && kind != notes->kind)
    return error_advise (error_new ("cannot be combined with %s, because %s",
                                    notes->first_name,
                                    differences[max_u64 (kind, notes->kind)]),
                         "Convert them apart", NULL);
  notes->kind = kind;
  notes->range_rule = recording->range_rule;
  notes->range = range_at_link_time (recording_range (recording), bias);
  notes->has_true_stacks |= recording->trace.stacks.frames.count > 0;
  if (notes->count++ == 0)
    notes->first_name = xstrdup (name);
  if (bias)
    {
      notes->moved_count++;
      notes->bias = bias;
    }
  if (recording->date > notes->date)
    notes->date = recording->date;
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    if (histogram_is_time (histogram))
      {
        if (notes->lowest_rate == 0 || histogram->rate < notes->lowest_rate)
          notes->lowest_rate = histogram->rate;
        if (histogram->rate > notes->highest_rate)
          notes->highest_rate = histogram->rate;
      }
  VECTOR_FOR_EACH (note, &recording->notes)
    if (!text_list_has (&notes->remarks, *note))
      text_list_add (&notes->remarks, "%s", *note);
  VECTOR_FOR_EACH (warning, &recording->warnings)
    text_list_add (&notes->warnings, "%s: %s", name, *warning);
  return totals_add (&notes->totals, recording);
}

static bool
is_from_c_library (const struct notes *notes)
{
  return notes->range_rule == RANGE_TO_ETEXT;
}

static bool
counts_calls (const struct notes *notes)
{
  return notes->kind == KIND_COUNTED_ARCS || notes->kind == KIND_REPORT;
}

static const struct image *
program_of (const struct profile *profile)
{
  return profile->modules.count ? profile->modules.items[0] : NULL;
}

static struct explanation
explain_no_samples (const struct notes *notes, const struct profile *profile)
{
  return why_no_samples (program_of (profile), notes->range_rule, notes->range,
                         notes->totals.calls);
}

struct error *
notes_check_not_empty (const struct notes *notes,
                       const struct profile *profile)
{
  if (notes->totals.samples || notes->totals.calls || notes->totals.block_runs)
    return NULL;
  if (!notes->count && notes->empty.count)
    {
      AUTO_FREE char *names = text_list_abridge (&notes->empty);
      return error_advise (
          error_new ("%s: every file is empty", names),
          "Let the program exit normally, with room on the disk", NULL);
    }
  struct explanation why = explain_no_samples (notes, profile);
  bool lacks_pg = is_from_c_library (notes)
                  && is_known_without_pg (program_of (profile));
  return error_advise (
      error_new ("%s%s: no samples%s: %s%s", notes->first_name,
                 notes->count > 1 ? " and the others" : "",
                 counts_calls (notes) ? " and no calls" : "", why.cause,
                 lacks_pg ? "; and the program was not compiled with -pg"
                          : ""),
      why.advice, why.advice);
}

static void
warn_of_empty_files (struct notes *notes)
{
  if (!notes->empty.count)
    return;
  AUTO_FREE char *names = text_list_abridge (&notes->empty);
  text_list_add (&notes->warnings,
                 "Passed over %zu empty file%s: %s. A process leaves "
                 "one if it is killed while writing, or the disk is full.",
                 notes->empty.count, plural (notes->empty.count), names);
}

static void
warn_of_older_files (struct notes *notes)
{
  if (!notes->has_much_older && !(notes->older.count && notes->has_newer))
    return;
  AUTO_FREE char *names = text_list_abridge (&notes->older);
  bool is_one = notes->older.count == 1;
  text_list_add (&notes->warnings,
                 "%s %s older than %s. If that was rebuilt since, %s from the "
                 "earlier build; delete old profiles before each run.",
                 names, is_one ? "is" : "are", notes->program,
                 is_one ? "the file is" : "those files are");
}

static void
warn_of_short_runs (struct notes *notes)
{
  uint32_t runs = notes->count;
  uint64_t samples = notes->totals.samples;
  if (runs > 1 && is_from_c_library (notes) && samples
      && samples < (uint64_t)runs * FEW_TICKS)
    text_list_add (&notes->warnings,
                   "These %" PRIu32 " runs have only %.1f samples each. The "
                   "first tick of each run is never sampled, so start-up work "
                   "is missing however many are added up. Repeat the work "
                   "within one run.",
                   runs, (double)samples / runs);
}

static void
warn_of (struct notes *notes, const char *what, struct explanation why)
{
  text_list_add (&notes->warnings, "The profile has %s: %s. %s.", what,
                 why.cause, why.advice);
}

static void
warn_of_library_time (struct notes *notes)
{
  uint64_t percent
      = scale_u64 (notes->samples_in_stubs, 100, max_u64 (notes->samples, 1));
  if (notes->calls_out)
    text_list_add (&notes->warnings,
                   "%" PRIu64 " call%s went into shared libraries, whose time "
                   "is missing from the profile. " LIBRARY_TIME_CURES ".",
                   notes->calls_out, plural (notes->calls_out));
  else if (percent >= SIGNIFICANT_PERCENT
           && notes->samples_in_stubs >= SIGNIFICANT_SAMPLES)
    text_list_add (&notes->warnings,
                   "%" PRIu64
                   "%% of the time is in the stubs that call shared "
                   "libraries, whose own time is missing from the "
                   "profile. " LIBRARY_TIME_CURES ".",
                   percent);
}

/* Other writers often record only samples, or only calls.  */
static void
warn_of_missing_data (struct notes *notes, const struct profile *profile)
{
  /* With a CPU time, the note on coverage explains a lack of samples.  */
  if (!counts_calls (notes)
      || (profile->runs.cpu.sum > 0 && !notes->totals.samples))
    return;
  /* Calls from outside the range are lost, and that has its own warning.  */
  const struct image *program = program_of (profile);
  bool ran_outside = false;
  VECTOR_FOR_EACH (facts, &profile->facts)
    ran_outside |= facts->is_outside_range;
  if (program && program->target.loses_callers && image_calls_mcount (program))
    text_list_add (
        &notes->warnings,
        "Calls are missing or false: the program has code from "
        "clang before version 20, which on this processor does not "
        "tell mcount the caller. Compile with gcc or a newer clang.");
  else if (notes->totals.calls == 0 && is_from_c_library (notes)
           && (!ran_outside || is_known_without_pg (program)))
    warn_of (notes, "samples but no calls", why_no_calls (program));
  else if (notes->totals.calls == 0 && notes->inferred_time == 0)
    text_list_add (
        &notes->remarks,
        "The profile has samples but no calls, so there is no call tree.");
  if (notes->totals.samples == 0)
    warn_of (notes, "calls but no samples",
             explain_no_samples (notes, profile));
  else
    warn_of_library_time (notes);
}

static char *
describe_rate (const struct notes *notes)
{
  if (notes->highest_rate == 0)
    return xstrdup ("");
  if (notes->lowest_rate == notes->highest_rate)
    return xasprintf (" at %.10g Hz", notes->highest_rate);
  return xasprintf (" at %.10g to %.10g Hz", notes->lowest_rate,
                    notes->highest_rate);
}

static void
describe_bias (const struct notes *notes, note_list *header)
{
  bool is_negative = (int64_t)notes->bias < 0;
  if (notes->count == 1)
    note_add (header, NOTE_REMARK,
              "The profile has run-time addresses; a load bias of "
              "%s0x%" PRIx64 " was taken off.",
              is_negative ? "-" : "",
              is_negative ? -notes->bias : notes->bias);
  else
    note_add (header, NOTE_REMARK,
              "%" PRIu32 " of the profiles had run-time addresses; the "
              "load bias of each was taken off.",
              notes->moved_count);
}

static void
describe_reports (const struct totals *totals, uint32_t count, bool has_lines,
                  note_list *header)
{
  AUTO_FREE char *source
      = count == 1
            ? xstrdup ("a text report")
            : xasprintf ("%" PRIu32 " text reports, added up by name,", count);
  note_add (header, NOTE_REMARK,
            "The source is %s of gprof. Self values and call counts "
            "(%" PRIu64 " call%s) are as printed there, with gprof's "
            "rounding and its own attribution of samples to functions.",
            source, totals->calls, plural (totals->calls));
  note_add (header, NOTE_REMARK,
            has_lines ? "A report has no code, and only the source lines that "
                        "gprof -l printed."
                      : "A report has no source lines and no code.");
}

static void
describe_measurement (const struct notes *notes, const struct profile *profile,
                      note_list *header)
{
  const struct totals *totals = &notes->totals;
  AUTO_FREE char *rate = describe_rate (notes);
  AUTO_FREE char *sources
      = notes->count == 1
            ? xstrdup ("")
            : xasprintf (", from %" PRIu32 " profiles", notes->count);
  if (notes->kind == KIND_REPORT)
    describe_reports (totals, notes->count, profile_line_table (profile, 0),
                      header);
  else if (notes->kind == KIND_SAMPLED_ARCS)
    note_add (header, NOTE_MEASURED,
              "self values and the direct callers of "
              "samples (%" PRIu64 " sample%s%s%s).",
              totals->samples, plural (totals->samples), rate, sources);
  else
    note_add (header, NOTE_MEASURED,
              "self values and call counts (%" PRIu64
              " sample%s%s and %" PRIu64 " call%s%s).",
              totals->samples, plural (totals->samples), rate, totals->calls,
              plural (totals->calls), sources);
  if (profile->stacks.frames.count)
    note_add (header, NOTE_ESTIMATED,
              "call stacks and inclusive values; a function's "
              "time is shared among its callers by %s.",
              notes->kind == KIND_SAMPLED_ARCS ? "their samples"
                                               : "call count");
  if (notes->inferred_time)
    note_add (header, NOTE_INFERRED,
              "callers that only the program's code shows, for "
              "%.1f%% of the time.",
              (double)notes->inferred_time / MICROSECONDS_PER_SECOND
                  / totals->seconds * 100);
  if (is_from_c_library (notes))
    note_add (header, NOTE_UNMEASURED,
              "time in shared libraries, calls made "
              "by them, and some calls and time of threaded programs.");
  if (notes->samples
      && (double)totals->calls * MCOUNT_SECONDS > totals->seconds)
    note_add (header, NOTE_UNMEASURED,
              "the time that mcount took to count %" PRIu64
              " calls, which was more "
              "than all the sampled time. To avoid it, let the most called "
              "functions be inlined, or compile them without -pg.",
              totals->calls);
  if (notes->moved_count)
    describe_bias (notes, header);
  if (!notes->date)
    note_add (header, NOTE_REMARK, "The profile's date is unknown.");
}

static void
describe_traces (const struct notes *notes, note_list *header)
{
  note_add (header, NOTE_MEASURED, "%" PRIu64 " sample%s, with their order%s.",
            notes->totals.samples, plural (notes->totals.samples),
            notes->has_true_stacks ? ", threads and call stacks"
                                   : " and threads, but no call stacks");
}

void
notes_describe (struct notes *notes, struct profile *profile)
{
  warn_of_empty_files (notes);
  warn_of_older_files (notes);
  /* The processes of a fork are not separate runs.  */
  if (profile->runs.count == notes->count)
    warn_of_short_runs (notes);
  warn_of_missing_data (notes, profile);

  note_list header = { 0 };
  describe_coverage (profile, &header);
  if (notes->kind == KIND_TRACE)
    describe_traces (notes, &header);
  else
    describe_measurement (notes, profile, &header);
  note_add_each (&header, NOTE_REMARK, &notes->remarks);
  VECTOR_APPEND (&header, &profile->notes);
  free (profile->notes.items);
  profile->notes = header;
  profile->date = notes->date;
  profile->report_name = notes->kind == KIND_REPORT ? notes->first_name : NULL;
  profile->sample_count = notes->totals.samples;
}
