/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The code that a writer watched.  Outside it no sample is taken, and no call
   that is made there is recorded.  */

#include <inttypes.h>

#include "callstack/run.h"
#include "model/demangle.h"

/* Unless it is given a range, a probe takes that from its first sample to its
   last.  So do the tools that turn other samples into this format.  */
static bool
is_fitted_to_samples (const struct recording *recording,
                      const struct histogram *histogram)
{
  return recording->arcs_are_samples
         || (recording->range_rule == RANGE_FREE && histogram->bins.count
             && histogram->bins.items->start <= histogram->low
             && VECTOR_LAST (&histogram->bins)->end >= histogram->high);
}

void
profiled_range_init (span_list *range, const struct recording *recording,
                     const struct image *image)
{
  AUTO_VECTOR span_list parts = { 0 };
  /* A report has no addresses of its own.  */
  if (!image->program || !image->functions.count)
    return;
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    if (is_fitted_to_samples (recording, histogram)
        || (histogram->low <= image->functions.items->start
            && histogram->high >= VECTOR_LAST (&image->functions)->end))
      return;
    else
      VECTOR_PUSH (&parts,
                   (struct span){ histogram->low, histogram->high, NULL });
  VECTOR_SORT (&parts, start);
  VECTOR_FOR_EACH (part, &parts)
    if (!range->count || part->start > VECTOR_LAST (range)->end)
      VECTOR_PUSH (range, *part);
    else if (part->end > VECTOR_LAST (range)->end)
      VECTOR_LAST (range)->end = part->end;
}

/* Only the names that will be shown are demangled.  */
static void
list_function (text_list *list, const struct function *function)
{
  AUTO_FREE char *name = list->count < TEXTS_SHOWN
                             ? demangle (function->name, NAMES_SHORT)
                             : NULL;
  text_list_add (list, "`%s`", name ? name : function->name);
}

/* Before 2.35, glibc starts at the entry point.  GCC and the linker put main,
   and code that is marked as hot or cold, before that.  */
static const char *
cure_for (const span_list *range, const struct image *image)
{
  return image->landmarks.entry - range->items->start < 4 && range->count == 1
                 && range->items->end >= image->landmarks.etext
             ? "Compile with -fno-reorder-functions, or link with glibc 2.35 "
               "or later"
             : "Give monstartup, or the probe, a range that holds all the "
               "code";
}

void
profiled_range_describe (const span_list *range, struct profile *profile,
                         text_list *warnings)
{
  const struct image *image = profile->modules.items[0];
  if (!range->count)
    return;
  CLEANUP (text_list_deinit) text_list ran = { 0 }, others = { 0 };
  VECTOR_FOR_EACH (function, &image->functions)
    if (profiled_range_misses (range, function)
        && function->kind != FUNCTION_STUB)
      {
        const struct function_facts *facts
            = profile_facts_at (profile, function->start);
        if (strcmp (function->name, "main") == 0 || (facts && facts->has_arc))
          list_function (&ran, function);
        /* Cold parts hardly run, and start-up code has no size or is the entry
           point.  */
        else if (function->kind == FUNCTION_DECLARED
                 && !strstr (function->name, ".cold")
                 && function->start != image->landmarks.entry)
          list_function (&others, function);
      }

  AUTO_FREE char *certain = text_list_abridge (&ran),
                 *possible = text_list_abridge (&others);
  AUTO_FREE char *place
      = xasprintf ("outside the profiled range, 0x%" PRIx64 " to 0x%" PRIx64,
                   range->items->start, VECTOR_LAST (range)->end);
  if (ran.count)
    text_list_add (warnings,
                   "Code that ran was not measured, because it lies %s: %s. "
                   "Its self time is unknown, not zero, and the calls that it "
                   "made are not counted. %s.",
                   place, certain, cure_for (range, image));
  if (others.count)
    note_add (&profile->notes, NOTE_UNMEASURED,
              "any time in %s, %s, and any calls made there.", possible,
              place);
}
