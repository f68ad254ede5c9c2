/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the readers have in common: their interface, and arrays of counters.
   Only this folder includes it.  */

#ifndef GP_GMON_INPUT_READER_H
#define GP_GMON_INPUT_READER_H

#include "base/cursor.h"
#include "input/hints.h"
#include "model/recording.h"

enum
{
  /* A signature lies within this many bytes of the start of its file.  */
  SIGNATURE_SIZE = 64,

  /* The most non-empty bins, arcs, blocks or samples in one file.  */
  RECORD_LIMIT = 1 << 23,
  HISTOGRAM_LIMIT = 1 << 18
};

/* One reading of one file.  */
struct reading
{
  struct input_hints hints;
  recording_list recordings;
  uint64_t records; /* Counted towards RECORD_LIMIT.  */
};

struct input_format
{
  /* Its names for --format, ending with NULL.  All but the first name a
     writer whose files cannot always be told from the others.  */
  const char *const *names;

  /* Whether FILE starts as this format does.  Only the first SIGNATURE_SIZE
     bytes are looked at.  */
  bool (*has_signature) (struct cursor file);

  /* If other files can have the signature too: whether the whole of FILE
     confirms it.  Otherwise NULL.  */
  bool (*confirms_signature) (struct cursor file);

  /* If the signature is a guess: whether FILE can be read when --format
     overrides it.  Otherwise NULL.  */
  bool (*can_be_forced) (struct cursor file);

  /* Add the recordings of FILE, which one of those tests has accepted.  */
  struct error *(*read) (struct cursor file, struct reading *reading);
};

extern const struct input_format gnu_format, ld_profile_format, bsd_format,
    old_bsd_format, ktrace_format, watcom_format, report_format;

/* The processors that firmware is written for, ending with 0.  */
extern const uint16_t embedded_machines[];

/* Append an empty recording with the layout of IN.  The result is valid until
   the next call.  */
struct recording *reading_begin (struct reading *reading, const char *format,
                                 const struct cursor *in);

/* Count RECORDS more, before making room for them.  */
struct error *reading_count (struct reading *reading, uint64_t records);

/* Whether the file is from the writer called NAME: as --format says or,
   without it, as LOOKS_LIKE does.  */
bool reading_is_from (const struct reading *reading, const char *name,
                      bool looks_like);

/* The error for a file that ends inside WHAT, which starts at START.  */
struct error *cut_short (const struct cursor *in, const char *what,
                         size_t start);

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
