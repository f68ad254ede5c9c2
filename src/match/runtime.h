/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a program shows about the way that it is started and profiled.  A C
   library profiles the range from a landmark of the program to etext; other
   writers choose freely.  */

#ifndef GP_GMON_MATCH_RUNTIME_H
#define GP_GMON_MATCH_RUNTIME_H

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

static inline struct address_range
range_at_link_time (struct address_range range, uint64_t bias)
{
  return (struct address_range){ range.low - bias, range.high - bias };
}

/* Where a C library would start and end the range of IMAGE.  */
uint64_t range_expected_low (const struct image *image, size_t choice);
uint64_t range_expected_high (const struct image *image);

/* Whether RANGE, at link-time addresses, is exactly one section of code.  */
bool range_is_section (struct address_range range, const struct image *image);

/* Whether the code was moved after linking, as by llvm-bolt.  The symbol etext
   then keeps its old value.  */
static inline bool
runtime_was_moved (const struct image *image)
{
  return image->landmarks.entry != NO_ADDRESS
         && image->landmarks.entry >= image->landmarks.etext;
}

/* Whether a routine of the C library that it uses would show by name.  */
static inline bool
runtime_has_names (const struct image *image)
{
  return image->has_code && (!image->stripped || image->imports.count > 1);
}

/* Each of the rest searches the whole symbol table.  */

/* Whether RANGE, at link-time addresses, leaves out the program's main.  */
bool range_misses_main (struct address_range range, const struct image *image);

/* Whether it runs on an operating system's C library.  Firmware does not.  */
bool runtime_is_hosted (const struct image *image);

/* Whether it has none of the code that writes a profile.  This is false if its
   names are not known.  */
bool runtime_lacks_writer (const struct image *image);

/* Whether it calls monstartup itself, with any range that it likes.  */
bool runtime_sets_own_range (const struct image *image);

#endif
