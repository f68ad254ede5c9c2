#include "convert/wide_bins.h"

#include <inttypes.h>

#include "base/apportion.h"
#include "base/sort.h"
#include "model/demangle.h"

/* No program has code at or above this address.  */
#define RANGES_BASE ((uint64_t)0xfff0 << 48)

enum
{
  /* C libraries' bins are no wider, and neither is any typical function.  */
  NARROW_BIN = 8
};

/* Functions, by their numbers in the image: from FIRST up to END.  */
struct function_run
{
  size_t first, end;
};

struct resolver
{
  struct wide_bins *bins;
  const struct image *image;
  uint64_t typical_size;
  size_t *ran_before; /* For each function: how many earlier ones ran.  */
  VECTOR (size_t) ran;
  VECTOR (struct bin) out;
};

void
wide_bins_deinit (struct wide_bins *bins)
{
  name_image_deinit (&bins->ranges);
}

static struct function_run
functions_in (const struct image *image, uint64_t start, uint64_t end)
{
  struct function_run run
      = { VECTOR_RANK (&image->functions, end, start),
          VECTOR_RANK (&image->functions, start, end - 1) };
  run.end = max_u64 (run.first, run.end);
  return run;
}

static uint64_t
median_size (const struct image *image)
{
  AUTO_VECTOR VECTOR (struct block) sizes = { 0 };
  VECTOR_FOR_EACH (function, &image->functions)
    VECTOR_PUSH (&sizes,
                 (struct block){ .count = function->end - function->start });
  VECTOR_SORT (&sizes, count);
  return sizes.count ? sizes.items[sizes.count / 2].count : 0;
}

static bool
is_wide (const struct resolver *resolver, const struct bin *bin,
         struct function_run run)
{
  return run.end - run.first > 1
         && bin->end - bin->start
                > max_u64 (resolver->typical_size, NARROW_BIN);
}

static void
mark (struct resolver *resolver, uint64_t address)
{
  struct function_run run
      = functions_in (resolver->image, address, address + 1);
  if (run.end > run.first)
    resolver->ran_before[run.first] = 1;
}

/* A function ran if it is in an arc, or if a bin with samples holds no other.
 */
static void
find_evidence (struct resolver *resolver, const struct recording *recording)
{
  size_t count = resolver->image->functions.count;
  resolver->ran_before = XCNEWVEC (size_t, count + 1);
  VECTOR_FOR_EACH (arc, &recording->arcs)
    {
      mark (resolver, arc->self);
      if (arc->from != ARC_FROM_OUTSIDE)
        mark (resolver, arc->from);
    }
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    VECTOR_FOR_EACH (bin, &histogram->bins)
      {
        struct function_run run
            = functions_in (resolver->image, bin->start, bin->end);
        if (run.end - run.first == 1)
          resolver->ran_before[run.first] = 1;
      }
  for (size_t i = 0; i <= count; i++)
    {
      bool has_run = resolver->ran_before[i];
      resolver->ran_before[i] = resolver->ran.count;
      if (has_run)
        VECTOR_PUSH (&resolver->ran, i);
    }
}

static struct bin
overlap (const struct resolver *resolver, const struct bin *bin, size_t ran)
{
  const struct function *function
      = &resolver->image->functions.items[resolver->ran.items[ran]];
  return (struct bin){ max_u64 (bin->start, function->start),
                       min_u64 (bin->end, function->end), 0 };
}

/* RAN indexes the list of functions that ran, not the image's functions.  */
static void
narrow (struct resolver *resolver, const struct bin *bin,
        struct function_run ran)
{
  struct apportion split = { .amount = bin->count };
  for (size_t i = ran.first; i < ran.end; i++)
    {
      struct bin part = overlap (resolver, bin, i);
      split.total_weight += part.end - part.start;
    }
  for (size_t i = ran.first; split.total_weight && i < ran.end; i++)
    {
      struct bin part = overlap (resolver, bin, i);
      part.count = apportion_next (&split, part.end - part.start);
      VECTOR_PUSH (&resolver->out, part);
    }
  resolver->bins->narrowed_samples += bin->count;
}

static char *
shown_name (const struct image *image, size_t number)
{
  const char *symbol = image->functions.items[number].name;
  char *plain = demangle (symbol, image->name_style | NAMES_SHORT);
  return plain ? plain : xstrdup (symbol);
}

static void
name_range (struct resolver *resolver, const struct bin *bin,
            struct function_run run)
{
  const struct image *image = resolver->image;
  struct name_image *ranges = &resolver->bins->ranges;
  AUTO_FREE char *first = shown_name (image, run.first);
  AUTO_FREE char *last = shown_name (image, run.end - 1);
  AUTO_FREE char *name = concat (first, "..", last, NULL);
  name_image_add_program (ranges, image, ".ranges");
  uint64_t address
      = RANGES_BASE
        + name_image_place (ranges, name, strlen (name), REPORT_FUNCTION_SIZE)
              ->start;
  VECTOR_PUSH (&resolver->out,
               (struct bin){ address, address + 1, bin->count });
  resolver->bins->range_samples += bin->count;
}

static void
resolve_bin (struct resolver *resolver, const struct bin *bin)
{
  struct function_run run
      = functions_in (resolver->image, bin->start, bin->end);
  struct function_run ran
      = { resolver->ran_before[run.first], resolver->ran_before[run.end] };
  if (!is_wide (resolver, bin, run))
    {
      VECTOR_PUSH (&resolver->out, *bin);
      return;
    }
  resolver->bins->widest
      = max_u64 (resolver->bins->widest, bin->end - bin->start);
  if (ran.end > ran.first)
    narrow (resolver, bin, ran);
  else
    name_range (resolver, bin, run);
}

static bool
has_only_narrow_bins (const struct recording *recording)
{
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    VECTOR_FOR_EACH (bin, &histogram->bins)
      if (bin->end - bin->start > NARROW_BIN)
        return false;
  return true;
}

void
wide_bins_resolve (struct wide_bins *bins, struct recording *recording,
                   const struct image *image)
{
  if (has_only_narrow_bins (recording))
    return;
  struct resolver resolver
      = { .bins = bins, .image = image, .typical_size = median_size (image) };
  find_evidence (&resolver, recording);
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    {
      VECTOR_FOR_EACH (bin, &histogram->bins)
        resolve_bin (&resolver, bin);
      histogram->bins.count = 0;
      VECTOR_APPEND (&histogram->bins, &resolver.out);
      resolver.out.count = 0;
    }
  recording_normalise (recording);
  free (resolver.ran_before);
  free (resolver.ran.items);
  free (resolver.out.items);
}

void
wide_bins_finish (struct wide_bins *bins, struct profile *profile,
                  text_list *warnings)
{
  if (bins->widest == 0)
    return;
  text_list_add (
      warnings,
      "Bins of up to %" PRIu64 " bytes cover several functions each. %" PRIu64
      " of their samples went to the functions that are known to have run, "
      "and %" PRIu64 " are shown by range, as FIRST..LAST. Profile a smaller "
      "range for finer bins: in OpenOCD, profile SECONDS FILE START END.",
      bins->widest, bins->narrowed_samples, bins->range_samples);
  if (bins->range_samples == 0)
    return;
  /* Distinct leaves stay distinct, so each gets its old UID again.  */
  struct uid_table leaves = { 0 };
  VECTOR_FOR_EACH (leaf, &profile->leaves.frames)
    if (leaf->address >= RANGES_BASE
        && image_section_at (&bins->ranges.image, leaf->address - RANGES_BASE))
      uid_table_push (&leaves, STACK_EMPTY, (uint32_t)profile->modules.count,
                      leaf->address - RANGES_BASE);
    else
      uid_table_push (&leaves, STACK_EMPTY, leaf->module, leaf->address);
  uid_table_deinit (&profile->leaves);
  profile->leaves = leaves;
  VECTOR_PUSH (&profile->modules, &bins->ranges.image);
}
