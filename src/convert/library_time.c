#include "convert/library_time.h"

#include <inttypes.h>

/* A stub is one jump, so even this little time in stubs stands for much more
   behind them.  */
enum
{
  SIGNIFICANT_PERCENT = 5,
  SIGNIFICANT_SAMPLES = 3
};

/* glibc's mcount saves the registers, takes a lock and searches a table.  A
   call takes about 7 ns on a current x86-64; this allows for faster ones.  */
static const double MCOUNT_SECONDS = 3e-9;

/* A static program has stubs too, for the variants of functions like memcpy.
 */
void
library_signs_add (struct library_signs *signs,
                   const struct recording *recording,
                   const struct image *image, uint64_t bias)
{
  if (recording->range_rule != RANGE_TO_ETEXT
      || recording->histograms.count != 1
      || !image_imports (image, "__libc_start_main"))
    return;
  const struct histogram *histogram = recording->histograms.items;
  struct totals totals = recording_totals (recording);
  signs->seconds += totals.seconds;
  signs->calls += (double)totals.calls;
  VECTOR_FOR_EACH (arc, &recording->arcs)
    if (!image_section_at (image, arc->self - bias))
      signs->calls_out += arc->count;
  VECTOR_FOR_EACH (bin, &histogram->bins)
    {
      const struct function *function
          = image_function_at (image, bin->start - bias);
      signs->samples += bin->count;
      if (function && function->kind == FUNCTION_STUB)
        signs->samples_in_stubs += bin->count;
    }
}

void
library_signs_warn (const struct library_signs *signs, text_list *warnings)
{
  uint64_t percent = signs->samples ? scale_u64 (signs->samples_in_stubs, 100,
                                                 signs->samples)
                                    : 0;
  if (signs->calls_out)
    text_list_add (warnings,
                   "%" PRIu64 " call%s went into shared libraries, whose time "
                   "is missing from the profile. " LIBRARY_TIME_CURES ".",
                   signs->calls_out, plural (signs->calls_out));
  else if (percent >= SIGNIFICANT_PERCENT
           && signs->samples_in_stubs >= SIGNIFICANT_SAMPLES)
    text_list_add (warnings,
                   "%" PRIu64
                   "%% of the time is in the stubs that call shared "
                   "libraries, whose own time is missing from the "
                   "profile. " LIBRARY_TIME_CURES ".",
                   percent);
}

void
library_signs_describe (const struct library_signs *signs, note_list *notes)
{
  if (signs->samples && signs->calls * MCOUNT_SECONDS > signs->seconds)
    note_add (notes, NOTE_UNMEASURED,
              "the time that mcount took to count %.0f calls, which was more "
              "than all the sampled time. To avoid it, let the most called "
              "functions be inlined, or compile them without -pg.",
              signs->calls);
}
