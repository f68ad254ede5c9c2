/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "report/verdict.h"

#include <inttypes.h>

#define USE_RUN "make both sides with --run"

void
verdict_deinit (struct verdict *verdict)
{
  free (verdict->doubt);
  free (verdict->text);
  free (verdict->reason);
}

const char *
trend_name (enum trend trend)
{
  static const char *const names[] = {
    [TREND_NONE] = "none",       [TREND_SLOWER] = "slower",
    [TREND_FASTER] = "faster",   [TREND_SHIFTED] = "shifted",
    [TREND_UNKNOWN] = "unknown",
  };
  return names[trend];
}

/* Only --run, or a series, knows which processes make one run.  */
static bool
has_files (const struct comparison_side *side)
{
  return isnan (side->cpu.mean) && side->tables.count == 1;
}

char *
verdict_describe_side (const struct comparison_side *side)
{
  uint32_t runs = side->sampled.runs;
  return xasprintf ("%s%" PRIu32 " %s%s with %" PRIu64 " sample%s",
                    runs > 1 ? "the mean of " : "", runs,
                    has_files (side) ? "file" : "run", plural (runs),
                    side->samples, plural (side->samples));
}

/* Repeats of one run deviate by less than half of their mean, unless they have
   so few samples that twice the sampling error is more than that.  */
static bool
has_unlike_files (const struct comparison_side *side)
{
  const struct measurement *files = &side->sampled;
  return has_files (side) && 2 * files->deviation > files->mean
         && files->deviation / files->mean
                > 2 * sqrt (files->runs / (double)side->samples);
}

/* A total can have a narrower margin than the function that makes most of its
   change.  */
static bool
has_changed (const struct comparison *comparison,
             const struct compared_function *function)
{
  return function->self.is_significant
         || (comparison->total.is_significant
             && function->self.difference / comparison->total.difference
                    > 0.5);
}

/* Whether FUNCTION is on WHICH side alone, and not just for want of a sample.
 */
static bool
is_lone (const struct comparison *comparison,
         const struct compared_function *function, enum side which)
{
  return function->first[which] && !function->first[!which]
         && (has_changed (comparison, function)
             || compared_is_absent (function, !which));
}

/* Return a function that WHICH side alone has, and whose library calls no lone
   function of the other side makes, as it would after being renamed.  */
static const struct compared_function *
find_lone_caller (const struct comparison *comparison, enum side which)
{
  CLEANUP (map_deinit) struct map matched = { 0 };
  map_insert_text (&matched, "");
  VECTOR_FOR_EACH (function, &comparison->functions)
    if (is_lone (comparison, function, !which))
      map_insert_text (&matched, function->first[!which]->unmeasured_calls);
  VECTOR_FOR_EACH (function, &comparison->functions)
    if (is_lone (comparison, function, which)
        && !map_find_text (&matched, function->first[which]->unmeasured_calls))
      return function;
  return NULL;
}

static bool
calls_other_libraries (const struct compared_function *function)
{
  const struct saved_function *const *first = function->first;
  return first[BEFORE] && first[AFTER]
         && strcmp (first[BEFORE]->unmeasured_calls,
                    first[AFTER]->unmeasured_calls)
                != 0;
}

/* Return a function through which work may have crossed the executable's edge.
   If functions came or went, growth is in doubt where library calls went with
   them, and anything else where library calls came.  */
static const struct compared_function *
find_crossing (const struct comparison *comparison)
{
  bool has_lone = false;
  VECTOR_FOR_EACH (function, &comparison->functions)
    if (has_changed (comparison, function))
      {
        if (calls_other_libraries (function))
          return function;
        has_lone |= !function->first[BEFORE] || !function->first[AFTER];
      }
  const struct change *total = &comparison->total;
  bool grew = total->is_significant && total->difference > 0;
  return has_lone ? find_lone_caller (comparison, grew ? BEFORE : AFTER)
                  : NULL;
}

/* Say why the samples cannot stand for the whole run; or return NULL.  */
static char *
find_doubt (const struct comparison *comparison, struct name_cache *names)
{
  const struct comparison_side *sides = comparison->sides;
  if (!comparison->has_values)
    return xstrdup ("only the calls can be compared");
  if (comparison->has_cpu)
    return NULL;
  for (enum side which = BEFORE; which < SIDES; which++)
    if (sides[BEFORE].sampled.runs != sides[AFTER].sampled.runs
        && has_unlike_files (&sides[which]))
      return xasprintf ("the files of %s differ too much to be one run each",
                        sides[which].name);
  VECTOR_FOR_EACH (function, &comparison->functions)
    if (isnan (function->self.difference)
        && fmax (function->self.before.mean, function->self.after.mean) > 0)
      return xasprintf ("%s is outside the profiled range on one side",
                        name_cache_name (names, function->name, NAMES_SHORT));
  const struct compared_function *crossing = find_crossing (comparison);
  return crossing ? xasprintf (
             "the sides show different library calls for %s, so work may have "
             "moved into or out of the executable",
             name_cache_name (names, crossing->name, NAMES_SHORT))
                  : NULL;
}

/* VALUE in percent of the earlier total.  */
static double
percent_of (const struct change *total, double value)
{
  return 100 * value / total->before.mean;
}

static char *
describe_total (const struct change *total, const char *measure)
{
  if (total->before.mean == 0)
    return xasprintf ("the %s %s 0", measure,
                      total->is_significant ? "grew from" : "was");
  return xasprintf ("the %s %s by %.1f%% (margin %.1f%%)", measure,
                    total->difference < 0 ? "fell" : "grew",
                    percent_of (total, fabs (total->difference)),
                    percent_of (total, total->margin));
}

/* No function can show a change of the CPU time that the samples lack.  */
static void
describe_unsampled (const struct comparison *comparison,
                    struct name_cache *names, text_list *sentences)
{
  if (!comparison->total.is_significant
      || comparison->sampled.difference / comparison->total.difference >= 0.5)
    return;
  text_list_add (sentences, "The samples show less than half of that, so look "
                            "outside the executable.");
  VECTOR_FOR_EACH (function, &comparison->functions)
    if (calls_other_libraries (function))
      {
        text_list_add (sentences,
                       "The library calls of %s were [%s], and are now [%s].",
                       name_cache_name (names, function->name, NAMES_SHORT),
                       function->first[BEFORE]->unmeasured_calls,
                       function->first[AFTER]->unmeasured_calls);
        return;
      }
}

static void
describe_changes (const struct verdict *verdict,
                  const struct comparison *comparison, text_list *sentences)
{
  const struct change *total = &comparison->total;
  size_t count = comparison->significant_count;
  AUTO_FREE char *change
      = total->is_significant
            ? describe_total (total, verdict->measure)
            : xasprintf ("the %s is within its margin", verdict->measure);
  if (total->is_significant || count)
    text_list_add (sentences, "T%s, and %zu function%s changed beyond noise.",
                   change + 1, count, plural (count));
  else
    text_list_add (sentences, "Nothing changed beyond noise.");
  if (total->is_significant)
    return;
  if (change_is_testable (total) && total->before.mean > 0)
    text_list_add (sentences,
                   "A change of less than %.1f%% in the %s would be "
                   "invisible.",
                   percent_of (total, total->margin), verdict->measure);
  else
    text_list_add (sentences, "There are too few samples to show a change.");
}

void
verdict_init (struct verdict *verdict, const struct comparison *comparison,
              struct name_cache *names)
{
  const struct change *total = &comparison->total;
  const char *unit = comparison->sides[AFTER].latest->unit;
  verdict->measure = !comparison->has_values         ? NULL
                     : comparison->has_cpu           ? "CPU time"
                     : strcmp (unit, "seconds") == 0 ? "time in the executable"
                                                     : "count of events";
  verdict->doubt = find_doubt (comparison, names);
  verdict->trend = verdict->doubt ? TREND_UNKNOWN
                   : total->is_significant
                       ? total->difference > 0 ? TREND_SLOWER : TREND_FASTER
                   : comparison->significant_count ? TREND_SHIFTED
                                                   : TREND_NONE;
  CLEANUP (text_list_deinit) text_list sentences = { 0 };
  if (comparison->has_values)
    describe_changes (verdict, comparison, &sentences);
  describe_unsampled (comparison, names, &sentences);
  if (verdict->doubt)
    text_list_add (&sentences, "Whether the whole run changed is unknown: %s.",
                   verdict->doubt);
  verdict->text = text_list_join (&sentences, " ");
}

/* Growth that a handful of samples suggests is neither a failure nor a pass.
 */
static enum gate_status
decide (const struct change *total, double threshold)
{
  double allowed = threshold / 100 * total->before.mean;
  if (total->difference > fmax (allowed, total->margin))
    return total->is_significant ? GATE_FAILED : GATE_UNDECIDED;
  return total->margin + fmin (total->difference, 0) <= allowed
             ? GATE_PASSED
             : GATE_UNDECIDED;
}

/* Return about how many runs a side would decide, if they were like these; or
   0 if no reasonable number would.  */
static uint32_t
runs_needed (const struct change *total, double threshold)
{
  static const uint32_t counts[] = { 5, 10, 20, 50, 100, 200 };
  for (size_t i = 0; i < ARRAY_SIZE (counts); i++)
    {
      struct change more = *total;
      more.before.runs = (uint32_t)max_u64 (more.before.runs, counts[i]);
      more.after.runs = (uint32_t)max_u64 (more.after.runs, counts[i]);
      change_judge_total (&more, 1);
      if (decide (&more, threshold) != GATE_UNDECIDED)
        return counts[i];
    }
  return 0;
}

static char *
list_remedies (const struct verdict *verdict,
               const struct comparison *comparison)
{
  const struct change *total = &comparison->total;
  CLEANUP (text_list_deinit) text_list remedies = { 0 };
  if (verdict->doubt || has_unlike_files (&comparison->sides[BEFORE])
      || has_unlike_files (&comparison->sides[AFTER]))
    return xstrdup (USE_RUN);
  if (!comparison->has_cpu)
    text_list_add (&remedies, USE_RUN);
  uint32_t runs = runs_needed (total, verdict->threshold);
  if (runs)
    text_list_add (&remedies, "give each side about %" PRIu32 " runs", runs);
  double enough
      = fmax (total->difference, total->margin + fmin (total->difference, 0));
  if (total->before.mean > 0)
    text_list_add (&remedies, "use a threshold of %.0f%%",
                   ceil (percent_of (total, enough)));
  return text_list_join (&remedies, ", or ");
}

void
verdict_gate (struct verdict *verdict, const struct comparison *comparison,
              double threshold)
{
  const struct change *total = &comparison->total;
  verdict->threshold = threshold;
  verdict->status
      = verdict->doubt ? GATE_UNDECIDED : decide (total, threshold);
  AUTO_FREE char *cause = verdict->doubt
                              ? xstrdup (verdict->doubt)
                              : describe_total (total, verdict->measure);
  if (verdict->status != GATE_UNDECIDED)
    {
      verdict->reason
          = xasprintf ("%s the threshold of %g%%: %s",
                       verdict->status == GATE_FAILED ? "over" : "within",
                       threshold, cause);
      return;
    }
  AUTO_FREE char *remedies = list_remedies (verdict, comparison);
  verdict->reason
      = xasprintf ("cannot tell at a threshold of %g%%: %s. To settle it, %s",
                   threshold, cause, remedies);
}
