#include "match/fit.h"

#include <inttypes.h>

/* C libraries round both ends of the range to this.  */
enum
{
  RANGE_UNIT = 4,
  LARGEST_PAGE = 65536
};

struct matcher
{
  const struct recording *recording;
  struct bias bias;
  uint64_t low, high; /* Of all histograms; equal if there is none.  */
  callee_list callees;
};

static bool
fit_holds (const struct fit *fit)
{
  return fit->verdict >= FIT_POSSIBLE;
}

static void
matcher_init (struct matcher *matcher, const struct recording *recording,
              struct bias bias)
{
  *matcher = (struct matcher){ .recording = recording,
                               .bias = bias,
                               .low = NO_ADDRESS };
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    {
      matcher->low = min_u64 (matcher->low, histogram->low);
      matcher->high = max_u64 (matcher->high, histogram->high);
    }
  matcher->low = min_u64 (matcher->low, matcher->high);
  callees_list (recording, &matcher->callees);
}

static uint64_t
code_start (const struct image *image)
{
  return image->sections.count ? image->sections.items[0].start : 0;
}

static uint64_t
code_end (const struct image *image)
{
  return image->sections.count ? VECTOR_LAST (&image->sections)->end : 0;
}

static uint64_t
expected_high (const struct image *image)
{
  uint64_t etext = image->landmarks.etext;
  return round_up (etext == NO_ADDRESS ? code_end (image) : etext, RANGE_UNIT);
}

enum
{
  START_CHOICES = 4
};

/* The places where a C library may start the range.  */
static uint64_t
expected_low (const struct image *image, size_t choice)
{
  const struct landmarks *marks = &image->landmarks;
  uint64_t starts[START_CHOICES]
      = { marks->base, marks->entry, marks->startup_end, code_start (image) };
  return round_down (starts[choice], RANGE_UNIT);
}

static bool
starts_as_expected (const struct matcher *matcher, const struct image *image,
                    uint64_t bias)
{
  for (size_t choice = 0; choice < START_CHOICES; choice++)
    if (matcher->low - bias == expected_low (image, choice))
      return true;
  return false;
}

static bool
ends_as_expected (const struct matcher *matcher, const struct image *image,
                  uint64_t bias)
{
  uint64_t low = matcher->low - bias, high = matcher->high - bias;
  if (matcher->recording->range_rule == RANGE_CODE_PAGES)
    return low <= code_start (image) && high >= code_end (image);
  const struct section *section = image_section_at (image, low);
  bool is_one_section
      = section && section->start == low
        && round_up (section->end, RANGE_UNIT) == round_up (high, RANGE_UNIT);
  return low != high && (high == expected_high (image) || is_one_section);
}

/* Whether a C library's start-up code chose the range, which then ends at
   etext.  Firmware chooses for itself.  */
static bool
is_hosted (const struct image *image)
{
  static const char *const signs[]
      = { "__libc_start_main", "__gmon_start__", "__libc_csu_init",
          "mainCRTStartup", "_DYNAMIC" };
  VECTOR_FOR_EACH (function, &image->functions)
    {
      if (function->kind == FUNCTION_STUB)
        return true;
      for (size_t i = 0; i < ARRAY_SIZE (signs); i++)
        if (strcmp (function->name, signs[i]) == 0)
          return true;
    }
  return false;
}

/* Whether the program calls monstartup itself.  glibc's start-up code for -pg
   uses another name for it, and that of the BSDs has an eprol.  */
static bool
chooses_its_range (const struct image *image)
{
  if (!image->is_elf || image->landmarks.startup_end != NO_ADDRESS)
    return false;
  return image_imports (image, "monstartup")
         || (image_defines (image, "monstartup")
             && !image_defines (image, "__gmon_start__"));
}

static bool
end_rules_out (const struct matcher *matcher, const struct image *image,
               uint64_t bias)
{
  if (matcher->recording->range_rule != RANGE_TO_ETEXT)
    return matcher->recording->range_rule == RANGE_CODE_PAGES;
  /* Without symbols, all that is known of etext is that no code follows it:
     gold puts it after the constants.  */
  bool is_known
      = image->landmarks.etext != NO_ADDRESS
        || (image->has_code
            && (!image->stripped || matcher->high - bias < code_end (image)));
  return is_known && starts_as_expected (matcher, image, bias)
         && is_hosted (image) && !chooses_its_range (image);
}

static bool
most_samples_miss (const struct recording *recording,
                   const struct image *image, uint64_t bias)
{
  uint64_t hits = 0, misses = 0;
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    VECTOR_FOR_EACH (bin, &histogram->bins)
      {
        uint64_t start = bin->start - bias;
        if (image_section_at (image, start)
            || image_span_at (image, start).end < bin->end - bias)
          hits += bin->count;
        else
          misses += bin->count;
      }
  return misses > hits;
}

static struct fit
fit_with_bias (const struct matcher *matcher, const struct image *image,
               uint64_t bias)
{
  struct fit fit
      = { .bias = bias,
          .callees = callees_check (&matcher->callees, image, bias) };
  bool ends_agree = ends_as_expected (matcher, image, bias);
  if (!ends_agree && end_rules_out (matcher, image, bias))
    fit.verdict = FIT_WRONG_END;
  else if (fit.callees.wrong)
    fit.verdict = FIT_WRONG_CALLEES;
  else if (ends_agree)
    fit.verdict = fit.callees.proven || fit.callees.checked == 0 ? FIT_CERTAIN
                                                                 : FIT_LIKELY;
  else if (fit.callees.proven)
    fit.verdict = FIT_LIKELY;
  else
    fit.verdict = most_samples_miss (matcher->recording, image, bias)
                      ? FIT_WRONG_SAMPLES
                      : FIT_POSSIBLE;
  return fit;
}

/* Any bias makes one end of the range agree, so it takes a second sign.  */
static bool
bias_is_credible (const struct matcher *matcher, const struct image *image,
                  const struct fit *fit)
{
  bool is_pages = fit->bias % SMALLEST_PAGE == 0;
  bool starts = starts_as_expected (matcher, image, fit->bias),
       ends = ends_as_expected (matcher, image, fit->bias);
  /* A writer may record any place in the prologue, so it proves nothing that
     a shift so small puts the callees on entries.  */
  bool is_small = min_u64 (fit->bias, -fit->bias) < LONGEST_PROLOGUE;
  size_t proofs = fit->callees.proven && !is_small ? fit->callees.checked : 0;
  return fit_holds (fit)
         && ((starts && ends) || proofs >= (is_pages ? 1 : 3)
             || (ends && fit->bias % LARGEST_PAGE == 0
                 && fit->callees.checked == 0));
}

static bool
find_bias (const struct matcher *matcher, const struct image *image,
           struct fit *fit)
{
  uint64_t bias;
  for (size_t choice = 0;
       matcher->low != matcher->high && choice <= START_CHOICES; choice++)
    {
      bias = choice == 0 ? matcher->high - expected_high (image)
                         : matcher->low - expected_low (image, choice - 1);
      *fit = fit_with_bias (matcher, image, bias);
      if (bias_is_credible (matcher, image, fit))
        return true;
    }
  if (!callees_find_bias (&matcher->callees, image, &bias))
    return false;
  *fit = fit_with_bias (matcher, image, bias);
  return fit_holds (fit);
}

static bool
bias_is_free (const struct matcher *matcher)
{
  return !matcher->bias.is_given
         && matcher->recording->range_rule != RANGE_CODE_PAGES;
}

static struct fit
matcher_fit (const struct matcher *matcher, const struct image *image)
{
  struct fit moved, fit = fit_with_bias (matcher, image, matcher->bias.value);
  bool may_have_moved = fit.verdict < FIT_LIKELY
                        && fit.verdict != FIT_WRONG_END
                        && bias_is_free (matcher);
  if (!may_have_moved || !find_bias (matcher, image, &moved))
    return fit;

  /* A loader moves whole pages; any other shift is that of another build.  */
  return moved.bias % SMALLEST_PAGE == 0 || !is_hosted (image) ? moved : fit;
}

static void
explain_layout (const struct recording *recording, const struct target *target,
                text_list *reasons)
{
  if (target->word_size && recording->word_size
      && recording->word_size != target->word_size)
    text_list_add (
        reasons,
        "the word size differs: the profile is %u-bit and the program %u-bit",
        8 * recording->word_size, 8 * target->word_size);
  if (target->machine && recording->big_endian != target->big_endian)
    text_list_add (reasons,
                   "the byte order differs: the profile is %s-endian and the "
                   "program %s-endian",
                   recording->big_endian ? "big" : "little",
                   target->big_endian ? "big" : "little");
}

static char *
matcher_explain (const struct matcher *matcher, const struct image *image,
                 const struct fit *fit)
{
  CLEANUP (text_list_deinit) text_list reasons = { 0 };
  explain_layout (matcher->recording, &image->target, &reasons);
  if (fit->verdict != FIT_WRONG_CALLEES
      || (matcher->recording->range_rule != RANGE_FREE
          && !ends_as_expected (matcher, image, fit->bias)))
    text_list_add (&reasons,
                   "the profiled code ends at 0x%" PRIx64
                   " but the program's at 0x%" PRIx64,
                   matcher->high - fit->bias, expected_high (image));
  if (fit->callees.wrong)
    text_list_add (&reasons,
                   "%zu of %zu called addresses, such as 0x%" PRIx64
                   ", are not where a function of the program counts calls",
                   fit->callees.wrong, fit->callees.checked,
                   fit->callees.first_wrong);
  if (fit->verdict == FIT_WRONG_SAMPLES)
    text_list_add (&reasons, "most samples are outside the program's code");
  return text_list_join (&reasons, "; ");
}

struct fit
fit_judge (const struct recording *recording, const struct image *image,
           struct bias given)
{
  struct matcher matcher;
  matcher_init (&matcher, recording, given);
  struct fit fit = matcher_fit (&matcher, image);
  if (!fit_holds (&fit))
    fit.objection = matcher_explain (&matcher, image, &fit);
  free (matcher.callees.items);
  return fit;
}
