/* Arrays of counters, and the addresses that each counter stands for.  */

#ifndef GP_GMON_INPUT_HISTOGRAM_H
#define GP_GMON_INPUT_HISTOGRAM_H

#include "input/reader.h"

/* Bin I starts STEP * ceil (I * STEPS / BINS) bytes into the range.  */
struct bin_grid
{
  uint64_t step, steps, bins;
};

struct counters
{
  const unsigned char *data; /* As many as the histogram's size.  */
  unsigned width;            /* 1, 2, 4 or 8 bytes.  */
  bool big_endian, is_signed;
  struct bin_grid grid;
};

static inline uint64_t
histogram_span (const struct histogram *histogram)
{
  return histogram->high - histogram->low;
}

static inline struct bin_grid
grid_of_width (uint64_t bytes)
{
  return (struct bin_grid){ bytes, 1, 1 };
}

static inline struct bin_grid
grid_spread_evenly (const struct histogram *histogram)
{
  return (struct bin_grid){ 1, histogram_span (histogram), histogram->size };
}

/* Read what follows the tag of a GNU histogram record, up to its bins.  */
struct histogram histogram_read_header (struct cursor *in);

/* Whether the range could be a C library's: both ends are rounded to 4.  */
bool histogram_is_aligned (const struct histogram *histogram);

/* Add a histogram like HEADER, with COUNTERS as its bins, to the latest
   recording.  */
struct error *histogram_add (struct reading *reading,
                             const struct histogram *header,
                             const struct counters *counters);

/* Set the bucket of each arc to the coarsest grid that they all lie on: a
   power of two from SMALLEST to LARGEST, counted from LOW; otherwise 0.  */
void arcs_set_bucket (struct recording *recording, uint64_t low,
                      uint64_t smallest, uint64_t largest);

#endif
