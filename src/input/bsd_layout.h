/* A header, the bins, and arcs to the end of the file: what the old BSD format
   and that of 4.4BSD have in common.  */

#ifndef GP_GMON_INPUT_BSD_LAYOUT_H
#define GP_GMON_INPUT_BSD_LAYOUT_H

#include "input/histogram.h"

enum
{
  USUAL_BIN_WIDTH = 4
};

struct bsd_header
{
  struct cursor in; /* With the layout set, at the first bin.  */
  struct histogram histogram;
  uint32_t arcs_offset;

  /* FreeBSD's type of counter, OpenBSD's bytes of arcs, or garbage.  */
  int32_t extra;
  bool spare_is_zero;
};

struct bsd_dialect
{
  const char *name;
  struct counters counters;
  unsigned count_size;
};

/* Read the first three fields of a header, in the given layout.  */
struct bsd_header bsd_read_range (struct cursor in, bool big_endian,
                                  unsigned word_size);

/* The bytes for each of SIZE bins if that is a power of two, otherwise 0.  */
uint64_t bsd_bin_width (const struct histogram *histogram, uint64_t size);

/* Add a recording with what follows HEADER.  */
struct error *bsd_read_body (struct bsd_header header,
                             const struct bsd_dialect *dialect,
                             struct reading *reading);

static inline size_t
bsd_arc_size (const struct bsd_header *header)
{
  return 3 * header->in.word_size;
}

static inline uint64_t
bsd_counter_bytes (const struct bsd_header *header)
{
  return header->arcs_offset - header->in.offset;
}

/* Whether SIZE bins of WIDTH bytes make up the range; writers round either
   way.  */
static inline bool
bins_fill_range (const struct histogram *histogram, uint64_t size,
                 uint64_t width)
{
  uint64_t span = histogram_span (histogram);
  return size == span / width || (span % width && size == span / width + 1);
}

#endif
