#include "match/range.h"

struct address_range
recording_range (const struct recording *recording)
{
  struct address_range range = { NO_ADDRESS, 0 };
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    {
      range.low = min_u64 (range.low, histogram->low);
      range.high = max_u64 (range.high, histogram->high);
    }
  range.low = min_u64 (range.low, range.high);
  return range;
}

static uint64_t
code_end (const struct image *image)
{
  return image->sections.count ? VECTOR_LAST (&image->sections)->end : 0;
}

uint64_t
range_expected_low (const struct image *image, size_t choice)
{
  const struct landmarks *marks = &image->landmarks;
  uint64_t starts[START_CHOICES]
      = { marks->base, marks->entry, marks->startup_end,
          image->sections.count ? image->sections.items[0].start : 0 };
  return round_down (starts[choice], RANGE_UNIT);
}

uint64_t
range_expected_high (const struct image *image)
{
  uint64_t etext = image->landmarks.etext;
  return round_up (etext == NO_ADDRESS ? code_end (image) : etext, RANGE_UNIT);
}

bool
range_starts_at_landmark (struct address_range range,
                          const struct image *image)
{
  for (size_t choice = 0; choice < START_CHOICES; choice++)
    if (range.low == range_expected_low (image, choice))
      return true;
  return false;
}

bool
range_is_section (struct address_range range, const struct image *image)
{
  const struct section *section = image_section_at (image, range.low);
  return section && section->start == range.low
         && round_up (section->end, RANGE_UNIT)
                == round_up (range.high, RANGE_UNIT);
}

/* Without symbols, all that is known of etext is that no code follows it: gold
   puts it after the constants.  */
bool
range_ends_elsewhere (struct address_range range, const struct image *image)
{
  if (image->landmarks.etext != NO_ADDRESS
      || (image->has_code && !image->stripped))
    return range.high != range_expected_high (image);
  return image->has_code && range.high < code_end (image);
}
