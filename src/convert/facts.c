#include "convert/facts.h"

#include <inttypes.h>

void
facts_deinit (struct facts *facts)
{
  free (facts->first_name);
  text_list_deinit (&facts->notes);
  text_list_deinit (&facts->warnings);
  fork_watch_deinit (&facts->forks);
}

struct error *
facts_add (struct facts *facts, const char *name,
           const struct recording *recording, uint64_t bias)
{
  bool is_trace = trace_is_present (&recording->trace);
  if (facts->count && is_trace != facts->has_traces)
    return error_new ("cannot be combined with %s, because only one of them "
                      "has a timeline; convert them apart",
                      facts->first_name);
  facts->has_traces = is_trace;
  facts->has_true_stacks |= recording->trace.stacks.frames.count > 0;
  if (facts->count++ == 0)
    facts->first_name = xstrdup (name);
  if (bias)
    {
      facts->moved_count++;
      facts->bias = bias;
    }
  facts->from_c_library |= recording->range_rule == RANGE_TO_ETEXT;
  if (recording->date > facts->date)
    facts->date = recording->date;
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    if (histogram_is_time (histogram))
      {
        if (!facts->lowest_rate || histogram->rate < facts->lowest_rate)
          facts->lowest_rate = histogram->rate;
        if (histogram->rate > facts->highest_rate)
          facts->highest_rate = histogram->rate;
      }
  VECTOR_FOR_EACH (note, &recording->notes)
    if (!text_list_has (&facts->notes, *note))
      text_list_add (&facts->notes, "%s", *note);
  VECTOR_FOR_EACH (warning, &recording->warnings)
    text_list_add (&facts->warnings, "%s: %s", name, *warning);
  return totals_add (&facts->totals, recording);
}

struct error *
facts_check_not_empty (const struct facts *facts)
{
  if (facts->totals.samples || facts->totals.calls || facts->totals.block_runs)
    return NULL;
  if (facts->has_traces)
    return error_new ("%s: no samples; the run was too short for the sampler",
                      facts->first_name);
  return error_new ("%s%s: no samples and no calls. The program was not "
                    "compiled with -pg, or nothing ran: "
                    "compile and link with -pg, and run it on real work",
                    facts->first_name,
                    facts->count > 1 ? " and the others" : "");
}

/* Other writers often record only samples, or only calls.  */
static void
warn_of_missing_data (struct facts *facts)
{
  if (facts->has_traces)
    return;
  if (facts->totals.calls == 0 && facts->from_c_library)
    text_list_add (&facts->warnings,
                   "The profile has samples but no calls: the program was "
                   "linked with -pg but not "
                   "compiled with it, or all calls were inlined. Compile with "
                   "-pg too, to get calls and a call tree.");
  else if (facts->totals.calls == 0)
    text_list_add (
        &facts->notes,
        "The profile has samples but no calls, so there is no call tree.");
  else if (facts->totals.samples == 0)
    text_list_add (
        &facts->warnings,
        "The profile has calls but no samples: the run was too short, or all "
        "its time was "
        "in shared libraries. Run it for longer, or link it with -static.");
}

static char *
describe_rate (const struct facts *facts)
{
  if (!facts->highest_rate)
    return xstrdup ("");
  if (facts->lowest_rate == facts->highest_rate)
    return xasprintf (" at %" PRIu32 " Hz", facts->highest_rate);
  return xasprintf (" at %" PRIu32 " to %" PRIu32 " Hz", facts->lowest_rate,
                    facts->highest_rate);
}

static void
describe_bias (const struct facts *facts, text_list *notes)
{
  bool is_negative = (int64_t)facts->bias < 0;
  if (facts->count == 1)
    text_list_add (notes,
                   "The profile has run-time addresses; a load bias of "
                   "%s0x%" PRIx64 " was taken off.",
                   is_negative ? "-" : "",
                   is_negative ? -facts->bias : facts->bias);
  else
    text_list_add (notes,
                   "%" PRIu32 " of the profiles had run-time addresses; the "
                   "load bias of each was taken off.",
                   facts->moved_count);
}

static void
describe_measurement (const struct facts *facts, text_list *notes)
{
  const struct totals *totals = &facts->totals;
  AUTO_FREE char *rate = describe_rate (facts);
  AUTO_FREE char *sources
      = facts->count == 1
            ? xstrdup ("")
            : xasprintf (", from %" PRIu32 " profiles", facts->count);
  text_list_add (notes,
                 "Measured: exclusive values and call counts (%" PRIu64
                 " sample%s%s and %" PRIu64 " call%s%s).",
                 totals->samples, plural (totals->samples), rate,
                 totals->calls, plural (totals->calls), sources);
  text_list_add (notes,
                 "Estimated: call stacks and inclusive values; a function's "
                 "time is shared among its callers by call count.");
  if (facts->from_c_library)
    text_list_add (notes,
                   "Not in the profile: time in shared libraries, calls made "
                   "by them, and some calls of threaded programs.");
  if (facts->moved_count)
    describe_bias (facts, notes);
  if (!facts->date)
    text_list_add (notes, "The profile's date is unknown.");
}

static void
describe_traces (const struct facts *facts, text_list *notes)
{
  text_list_add (notes, "Measured: %" PRIu64 " sample%s, with their order%s.",
                 facts->totals.samples, plural (facts->totals.samples),
                 facts->has_true_stacks ? ", threads and call stacks"
                                        : " and threads, but no call stacks");
}

void
facts_describe (struct facts *facts, struct profile *profile)
{
  warn_of_missing_data (facts);
  if (facts->forks.child_name)
    text_list_add (&facts->warnings,
                   "%s seems to repeat data of %s, as a forked child repeats "
                   "its parent's from before the fork. If so, that part is "
                   "counted more than once.",
                   facts->forks.child_name, facts->forks.parent_name);

  text_list notes = { 0 };
  (facts->has_traces ? describe_traces : describe_measurement) (facts, &notes);
  text_list_extend (&notes, &facts->notes);
  text_list_extend (&notes, &facts->warnings);
  text_list_extend (&notes, &profile->notes);
  text_list_deinit (&profile->notes);
  profile->notes = notes;
  profile->date = facts->date;
}
