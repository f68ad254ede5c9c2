/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "match/fit.h"

#include <inttypes.h>

#include "match/runtime.h"
#include "program/machine/code.h"

enum
{
  /* A shorter range can be as long as a section by chance.  */
  SHORTEST_SIGNIFICANT_SPAN = 256
};

struct pair
{
  const struct recording *recording;
  const struct image *image;
  struct address_range range; /* At run time.  */
  callee_list callees;
  bool is_hosted;
};

/* The evidence for and against a pair, given one load bias.  */
struct evidence
{
  uint64_t bias;
  bool end_agrees, both_ends_agree;
  struct callee_verdict callees;
  text_list against;
};

void
fit_deinit (struct fit *fit)
{
  free (fit->objection);
  free (fit->strays.items);
}

static void
evidence_deinit (struct evidence *evidence)
{
  free (evidence->callees.wrong.items);
  text_list_deinit (&evidence->against);
}

static bool
runs_firmware (const uint16_t *machines, uint16_t machine)
{
  while (*machines && *machines != machine)
    machines++;
  return *machines != 0;
}

static void
weigh_target (const struct pair *pair, text_list *against)
{
  const struct recording *recording = pair->recording;
  const struct target *target = &pair->image->target;
  if (!target->word_size)
    return;
  if (recording->firmware_machines && pair->is_hosted
      && !runs_firmware (recording->firmware_machines, target->machine))
    text_list_add (against,
                   "the profile is of firmware, and the program runs on an "
                   "operating system for %s",
                   target_name (target));
  if (recording->has_fixed_layout)
    return;
  if (recording->word_size != target->word_size)
    text_list_add (
        against,
        "the word size differs: the profile is %u-bit and the program %u-bit",
        8 * recording->word_size, 8 * target->word_size);
  if (recording->big_endian != target->big_endian
      && !recording->firmware_machines)
    text_list_add (against,
                   "the byte order differs: the profile is %s-endian and the "
                   "program %s-endian",
                   recording->big_endian ? "big" : "little",
                   target->big_endian ? "big" : "little");
}

static bool
range_starts_at_landmark (struct address_range range,
                          const struct image *image)
{
  for (size_t choice = 0; choice < START_CHOICES; choice++)
    if (range.low == range_expected_low (image, choice))
      return true;
  return false;
}

/* Without symbols, all that is known of etext is that no code follows it: gold
   puts it after the constants.  */
static bool
range_ends_elsewhere (struct address_range range, const struct image *image)
{
  /* llvm-bolt points the end at a function that it has moved.  */
  if (runtime_was_moved (image) && range.high > image->landmarks.etext
      && image_section_at (image, range.high - RANGE_UNIT))
    return false;
  if (image->landmarks.etext != NO_ADDRESS
      || (image->has_code && !image->stripped))
    return range.high != range_expected_high (image);
  return image->has_code && range.high < VECTOR_LAST (&image->sections)->end;
}

static void
object_to_end (const struct pair *pair, struct evidence *evidence)
{
  text_list_add (&evidence->against,
                 "the profiled code ends at 0x%" PRIx64
                 " but the program's at 0x%" PRIx64,
                 pair->range.high - evidence->bias,
                 range_expected_high (pair->image));
}

static void
object_to_start (struct address_range range, struct evidence *evidence)
{
  text_list_add (&evidence->against,
                 "the profiled code starts at 0x%" PRIx64
                 ", where the program's does not",
                 range.low);
}

/* A program that gives monstartup its range takes the ends from symbols.
   Linkers define etext only if something refers to it.  */
static void
weigh_own_range (const struct pair *pair, struct address_range range,
                 struct evidence *evidence)
{
  const struct image *image = pair->image;
  if (evidence->callees.proven || image->landmarks.etext == NO_ADDRESS
      || image_defines (image, "__gmon_start__"))
    return;
  uint64_t start = image_span_at (image, range.low + RANGE_UNIT - 1).start;
  if (!evidence->end_agrees)
    object_to_end (pair, evidence);
  else if (round_down (start, RANGE_UNIT) != range.low)
    object_to_start (range, evidence);
}

/* The range is in the C library's shape, and does not match at both ends.  */
static void
weigh_library_range (const struct pair *pair, struct address_range range,
                     struct evidence *evidence)
{
  const struct image *image = pair->image;
  /* Other systems' libraries start at eprol, which a listing may lack.  */
  bool knows_start = image->landmarks.startup_end != NO_ADDRESS
                     || (image->is_elf && pair->recording->starts_as_glibc);
  if (runtime_sets_own_range (image))
    weigh_own_range (pair, range, evidence);
  else if (range_ends_elsewhere (range, image))
    object_to_end (pair, evidence);
  else if (knows_start && !range_starts_at_landmark (range, image))
    object_to_start (range, evidence);
}

static void
weigh_range (const struct pair *pair, struct evidence *evidence)
{
  const struct image *image = pair->image;
  enum range_rule rule = pair->recording->range_rule;
  struct address_range range
      = range_at_link_time (pair->range, evidence->bias);
  if (range.low == range.high || !image->sections.count)
    return;
  if (rule == RANGE_CODE_PAGES)
    {
      uint64_t start = image->sections.items[0].start,
               end = VECTOR_LAST (&image->sections)->end;
      evidence->end_agrees = range.low == round_down (start, SMALLEST_PAGE)
                             && range.high == round_up (end, SMALLEST_PAGE);
      if (range.low > start || range.high < end)
        object_to_end (pair, evidence);
      return;
    }
  /* Cygwin's profiler takes one section of any program.  */
  bool is_section = range_is_section (range, image);
  evidence->end_agrees
      = is_section || range.high == range_expected_high (image);
  evidence->both_ends_agree
      = is_section
        || (evidence->end_agrees && range_starts_at_landmark (range, image));
  if (rule != RANGE_TO_ETEXT || !pair->is_hosted
      || (is_section && !image->is_elf))
    return;
  if (!evidence->callees.proven && runtime_lacks_writer (image)
      && !image_calls_mcount (image))
    text_list_add (&evidence->against,
                   "the program has no profiling code, so it was not built "
                   "with -pg");
  if (!evidence->both_ends_agree)
    weigh_library_range (pair, range, evidence);
}

/* Samples far from the code may be in ROM.  Those just past the end of a
   section are more likely in the code of a larger build.  */
static bool
samples_miss (const struct pair *pair, uint64_t bias)
{
  const struct image *image = pair->image;
  uint64_t inside = 0, just_past = 0, total = 0;
  VECTOR_FOR_EACH (histogram, &pair->recording->histograms)
    VECTOR_FOR_EACH (bin, &histogram->bins)
      {
        uint64_t start = bin->start - bias;
        struct span gap = image_span_at (image, start);
        total += bin->count;
        if (image_section_at (image, start) || gap.end < bin->end - bias)
          inside += bin->count;
        else if (gap.start
                 && start - gap.start
                        < (pair->is_hosted ? NO_ADDRESS : LARGEST_PAGE))
          just_past += bin->count;
      }
  return total && (!inside || just_past > inside);
}

static bool
has_support (const struct evidence *evidence)
{
  return evidence->end_agrees || evidence->callees.proven;
}

static void
weigh_callees (const struct pair *pair, struct evidence *evidence)
{
  struct callee_verdict *callees = &evidence->callees;
  const struct wrong_call *call = &callees->wrong_call;
  /* The call sites take longer to check, and are needed only to confirm.  */
  bool confirms = !evidence->against.count
                  && !pair->recording->arcs_are_samples
                  && (callees->proven || !callees->wrong.count);
  if (confirms && pair->is_hosted)
    callees_check_sites (pair->recording, pair->image, evidence->bias,
                         callees);

  if (callees->wrong.count && !callees->proven)
    text_list_add (&evidence->against,
                   "%zu of %zu called addresses, such as 0x%" PRIx64
                   ", are not where a function of the program counts calls",
                   callees->wrong.count, pair->callees.count,
                   callees->wrong.items[0].address - evidence->bias);
  else if (confirms && callees->overlong
           && (pair->image->has_code || pair->is_hosted))
    text_list_add (&evidence->against,
                   "the symbols are incomplete: more than one function counts "
                   "calls between %s and the next symbol",
                   callees->overlong->name);
  else if (call->called)
    text_list_add (&evidence->against,
                   "the code at 0x%" PRIx64
                   " calls %s, but the profile has a call from there to %s",
                   call->site, call->called->name, call->recorded->name);
}

static void
weigh (const struct pair *pair, uint64_t bias, struct evidence *evidence)
{
  const struct recording *recording = pair->recording;
  evidence->bias = bias;
  evidence->callees = callees_check (&pair->callees, pair->image, bias);
  weigh_target (pair, &evidence->against);
  weigh_range (pair, evidence);
  weigh_callees (pair, evidence);
  if (evidence->against.count || has_support (evidence))
    return;
  if (samples_miss (pair, bias))
    text_list_add (&evidence->against,
                   "the samples are outside the program's code");
  /* Firmware with this shape of range has 32-bit words.  */
  else if (recording->range_rule == RANGE_TO_ETEXT && recording->word_size == 8
           && !pair->is_hosted && pair->image->has_code)
    object_to_end (pair, evidence);
}

static enum fit_verdict
verdict_of (const struct pair *pair, const struct evidence *evidence)
{
  if (evidence->against.count)
    return FIT_REFUSED;
  if (!has_support (evidence))
    return FIT_NO_EVIDENCE;
  bool callees_agree
      = pair->callees.count == 0
        || (evidence->callees.proven && evidence->callees.wrong.count == 0);
  return evidence->end_agrees && callees_agree ? FIT_CERTAIN : FIT_LIKELY;
}

/* The versions of glibc that start at the lowest address take the bias off. */
static bool
starts_as_new_glibc (const struct pair *pair, uint64_t bias)
{
  return pair->is_hosted && pair->image->is_elf
         && pair->recording->starts_as_glibc
         && pair->range.low - bias == pair->image->landmarks.base;
}

/* A loader moves whole pages, and an ELF file only upwards from 0.  Any other
   shift is that of another build.  */
static bool
loader_allows (const struct pair *pair, uint64_t bias)
{
  const struct image *image = pair->image;
  bool is_upwards = bias <= pair->range.low || pair->range.high == 0;
  return !pair->is_hosted
         || (bias % SMALLEST_PAGE == 0
             && (!image->is_elf
                 || (image->landmarks.base == 0 && is_upwards)));
}

/* Any one address agrees at some bias, so several must agree.  */
static bool
bias_is_credible (const struct pair *pair, const struct evidence *evidence)
{
  uint64_t bias = evidence->bias;
  bool is_pages = bias % SMALLEST_PAGE == 0;
  if (evidence->against.count)
    return false;
  if (evidence->both_ends_agree && !starts_as_new_glibc (pair, bias)
      && pair->recording->range_rule != RANGE_FREE
      && (pair->range.high - pair->range.low >= SHORTEST_SIGNIFICANT_SPAN
          || bias % LARGEST_PAGE == 0))
    return true;
  /* A writer may record any place in the prologue, so it proves nothing that
     a shift so small puts the callees on entries.  */
  return evidence->callees.proven && min_u64 (bias, -bias) >= LONGEST_PROLOGUE
         && pair->callees.count >= (is_pages ? 2 : 3);
}

/* Replace BEST if BIAS is credible.  */
static bool
try_bias (const struct pair *pair, uint64_t bias, struct evidence *best)
{
  if (bias == 0 || !loader_allows (pair, bias))
    return false;
  CLEANUP (evidence_deinit) struct evidence evidence = { 0 };
  weigh (pair, bias, &evidence);
  if (!bias_is_credible (pair, &evidence))
    return false;
  struct evidence beaten = *best;
  *best = evidence;
  evidence = beaten;
  return true;
}

static void
find_bias (const struct pair *pair, struct evidence *best)
{
  const struct image *image = pair->image;
  struct address_range range = pair->range;
  uint64_t bias;
  for (size_t i = 0; range.low != range.high && i <= START_CHOICES; i++)
    if (try_bias (pair,
                  i == 0 ? round_up (range.high, RANGE_UNIT)
                               - range_expected_high (image)
                         : range.low - range_expected_low (image, i - 1),
                  best))
      return;
  bool range_is_fixed = pair->recording->range_rule == RANGE_TO_ETEXT
                        && pair->is_hosted && !runtime_sets_own_range (image);
  if (!range_is_fixed && callees_find_bias (&pair->callees, image, &bias))
    try_bias (pair, bias, best);
}

/* Count the sampled bins in which no x86 instruction starts.  That refuses no
   pair, since hand-written code may jump into an instruction.  */
static size_t
count_misplaced_bins (const struct pair *pair, uint64_t bias)
{
  struct code_reader code;
  struct instruction instruction;
  size_t count = 0;
  code_reader_init (&code, pair->image);
  VECTOR_FOR_EACH (histogram, &pair->recording->histograms)
    VECTOR_FOR_EACH (bin, &histogram->bins)
      {
        code_select (&code, bin->start - bias, bin->end - bias);
        count += code.span.function && !code_next (&code, &instruction);
      }
  return count;
}

static struct fit
judge_by_addresses (const struct recording *recording,
                    const struct image *image, struct bias given)
{
  struct pair pair = { recording, image, recording_range (recording),
                       .is_hosted = runtime_is_hosted (image) };
  CLEANUP (evidence_deinit) struct evidence evidence = { 0 };
  callees_list (recording, &pair.callees);
  weigh (&pair, given.value, &evidence);
  if (verdict_of (&pair, &evidence) < FIT_LIKELY && !given.is_given
      && recording->range_rule != RANGE_CODE_PAGES)
    find_bias (&pair, &evidence);

  struct fit fit
      = { .verdict = verdict_of (&pair, &evidence), .bias = evidence.bias };
  if (fit.verdict >= FIT_LIKELY && !pair.callees.count && pair.is_hosted
      && recording->range_rule == RANGE_TO_ETEXT && image->has_code
      && target_is_x86 (&image->target)
      && (fit.misplaced_bins = count_misplaced_bins (&pair, fit.bias)))
    fit.verdict = FIT_LIKELY;
  if (fit.verdict == FIT_REFUSED)
    fit.objection = text_list_join (&evidence.against, "; ");
  else
    VECTOR_APPEND (&fit.strays, &evidence.callees.wrong);
  free (pair.callees.items);
  return fit;
}

struct fit
fit_judge (const struct recording *recording, const struct image *image,
           struct bias given)
{
  if (!*recording->build_id || !image->build_id)
    return judge_by_addresses (recording, image, given);
  if (strcmp (recording->build_id, image->build_id) == 0)
    return (struct fit){ .verdict = FIT_CERTAIN, .bias = given.value };
  return (
      struct fit){ .verdict = FIT_REFUSED,
                   .bias = given.value,
                   .objection = xasprintf (
                       "its name has the build id %s, but the program's is %s",
                       recording->build_id, image->build_id) };
}
