/* The profiled range, and what it says about a program.  A C library runs it
   from a landmark of the program to etext; other writers choose freely.  */

#ifndef GP_GMON_MATCH_RANGE_H
#define GP_GMON_MATCH_RANGE_H

#include "model/image.h"
#include "model/recording.h"

enum
{
  /* C libraries round both ends of the range outwards to this.  */
  RANGE_UNIT = 4,
  SMALLEST_PAGE = 4096,
  LARGEST_PAGE = 65536,

  /* How many places there are at which a C library may start.  */
  START_CHOICES = 4
};

struct address_range
{
  uint64_t low, high;
};

/* The range of all histograms.  Its ends are equal if there is none.  */
struct address_range recording_range (const struct recording *recording);

static inline uint64_t
range_span (uint64_t low, uint64_t high)
{
  return round_up (high, RANGE_UNIT) - round_down (low, RANGE_UNIT);
}

/* Whether RANGE is the pages of a segment that has code from START to END.  */
static inline bool
range_is_pages_of (struct address_range range, uint64_t start, uint64_t end)
{
  return range.low <= start && range.high >= end
         && range.high - end < LARGEST_PAGE;
}

/* Where a C library would start and end the range of IMAGE.  */
uint64_t range_expected_low (const struct image *image, size_t choice);
uint64_t range_expected_high (const struct image *image);

/* The rest take RANGE at link-time addresses.  */

bool range_starts_at_landmark (struct address_range range,
                               const struct image *image);

/* Whether RANGE is exactly one section of code.  */
bool range_is_section (struct address_range range, const struct image *image);

/* Whether the range, if a C library chose it, shows by its end that it is not
   of IMAGE.  */
bool range_ends_elsewhere (struct address_range range,
                           const struct image *image);

#endif
