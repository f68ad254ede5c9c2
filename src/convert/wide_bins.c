/* SPDX-License-Identifier: GPL-3.0-or-later */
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

struct resolver
{
  struct wide_bins *bins;
  const struct image *image;
  uint64_t typical_size;
  span_list ran; /* The functions that are known to have run, in order.  */
  VECTOR (struct bin) out;
};

void
wide_bins_deinit (struct wide_bins *bins)
{
  name_image_deinit (&bins->ranges);
}

/* The items of a sorted VECTOR that overlap BIN: from FIRST up to END.  */
struct run
{
  size_t first, end;
};

#define RUN_IN(vector, bin)                                                   \
  ((struct run){ VECTOR_RANK (vector, end, (bin)->start),                     \
                 VECTOR_RANK (vector, start, (bin)->end - 1) })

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

/* A function ran if it is in an arc, or if a bin with samples holds no other.
 */
static void
find_evidence (struct resolver *resolver, const struct recording *recording)
{
  const struct image *image = resolver->image;
  AUTO_FREE bool *has_run = XCNEWVEC (bool, image->functions.count);
  AUTO_VECTOR VECTOR (struct bin) places = { 0 };
  VECTOR_FOR_EACH (arc, &recording->arcs)
    {
      VECTOR_PUSH (&places, (struct bin){ arc->self, arc->self + 1, 0 });
      VECTOR_PUSH (&places, (struct bin){ arc->from, arc->from + 1, 0 });
    }
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    VECTOR_APPEND (&places, &histogram->bins);
  VECTOR_FOR_EACH (place, &places)
    {
      struct run run = RUN_IN (&image->functions, place);
      if (run.end == run.first + 1)
        has_run[run.first] = true;
    }
  VECTOR_RESERVE (&resolver->ran, image->functions.count);
  VECTOR_FOR_EACH (function, &image->functions)
    if (has_run[function - image->functions.items])
      VECTOR_PUSH (&resolver->ran,
                   (struct span){ function->start, function->end, function });
}

/* Share BIN by overlap among those functions that RAN.  */
static void
narrow (struct resolver *resolver, const struct bin *bin, struct run ran)
{
  struct apportion split = { .amount = bin->count };
  size_t first_part = resolver->out.count;
  for (size_t i = ran.first; i < ran.end; i++)
    {
      const struct span *function = &resolver->ran.items[i];
      struct bin part = { max_u64 (bin->start, function->start),
                          min_u64 (bin->end, function->end), 0 };
      split.total_weight += part.end - part.start;
      VECTOR_PUSH (&resolver->out, part);
    }
  for (struct bin *part = resolver->out.items + first_part;
       part <= VECTOR_LAST (&resolver->out); part++)
    part->count = apportion_next (&split, part->end - part->start);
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
name_range (struct resolver *resolver, const struct bin *bin, struct run run)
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
  struct run run = RUN_IN (&resolver->image->functions, bin);
  struct run ran = RUN_IN (&resolver->ran, bin);
  if (run.end <= run.first + 1
      || bin->end - bin->start <= resolver->typical_size)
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
      = { .bins = bins,
          .image = image,
          .typical_size = max_u64 (median_size (image), NARROW_BIN) };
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
