#include "match/reconcile.h"

#include <inttypes.h>

#include "match/range.h"
#include "match/runtime.h"

/* No program has code here.  */
#define UNKNOWN_CALLEE (NO_ADDRESS - 1)

static void
move_strays (struct recording *recording, const struct fit *fit)
{
  uint64_t arcs = 0, calls = 0;
  VECTOR_FOR_EACH (arc, &recording->arcs)
    if (callees_include (&fit->strays, arc->self))
      {
        arc->self = UNKNOWN_CALLEE + fit->bias;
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
  struct address_range range = recording_range (recording);
  range = (struct address_range){ range.low - bias, range.high - bias };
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
  if (recording->range_rule == RANGE_TO_ETEXT
      && strcmp (recording->format, "gnu") == 0)
    detect_gprof_sum (recording, image, fit->bias);
  correct_writer (recording, image, fit->bias);
  if (fit->verdict == FIT_NO_EVIDENCE)
    text_list_add (&recording->warnings,
                   "Nothing in the profile shows which build wrote it. If "
                   "that was not %s, the names are wrong.",
                   image->path);
}
