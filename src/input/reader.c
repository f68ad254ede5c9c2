/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "input/reader.h"

#include <inttypes.h>

const uint16_t embedded_machines[]
    = { EM_ARM, EM_AARCH64, EM_RISCV,       EM_MIPS,       EM_XTENSA,
        EM_PPC, EM_68K,     EM_ARC_COMPACT, EM_MICROBLAZE, EM_NONE };

struct recording *
reading_begin (struct reading *reading, const char *format,
               const struct cursor *in)
{
  struct recording empty = { .format = format,
                             .word_size = in->word_size,
                             .big_endian = in->big_endian };
  VECTOR_PUSH (&reading->recordings, empty);
  return VECTOR_LAST (&reading->recordings);
}

struct error *
reading_count (struct reading *reading, uint64_t records)
{
  if (records > RECORD_LIMIT - reading->records)
    return error_new ("more than the limit of %d records", RECORD_LIMIT);
  reading->records += records;
  return NULL;
}

bool
reading_is_from (const struct reading *reading, const char *name,
                 bool looks_like)
{
  const char *forced = reading->hints.format;
  return forced ? strcmp (forced, name) == 0 : looks_like;
}

struct error *
cut_short (const struct cursor *in, const char *what, size_t start)
{
  return error_advise (
      error_new ("the file is cut short at offset %zu, in the %s that starts "
                 "at offset %zu",
                 in->size, what, start),
      "Copy it again, or run the program again with room on the disk", NULL);
}

enum
{
  /* Counters are tested for zero this many bytes at a time.  */
  STRIDE = 128
};

struct histogram
histogram_read_header (struct cursor *in)
{
  struct histogram header = { 0 };
  header.low = cursor_word (in);
  header.high = cursor_word (in);
  header.size = cursor_u32 (in);
  header.rate = cursor_u32 (in);

  /* The last byte is the dimension's abbreviation.  */
  const char *name = (const char *)cursor_bytes (in, DIMENSION_SIZE);
  if (name)
    memcpy (header.dimension, name, strnlen (name, DIMENSION_SIZE - 1));
  return header;
}

bool
histogram_is_aligned (const struct histogram *histogram)
{
  return (histogram->low | histogram->high) % 4 == 0;
}

static bool
stride_is_empty (const unsigned char *bytes)
{
  uint64_t any = 0;
#pragma GCC unroll 16
  for (size_t i = 0; i < STRIDE; i += sizeof any)
    {
      uint64_t word;
      memcpy (&word, bytes + i, sizeof word);
      any |= word;
    }
  return any == 0;
}

static uint128
bin_offset (const struct bin_grid *grid, uint64_t index)
{
  uint128 steps = (uint128)index * grid->steps;
  return grid->step * ((steps + grid->bins - 1) / grid->bins);
}

static struct error *
add_bin (struct reading *reading, struct histogram *histogram,
         const struct counters *counters, uint64_t index)
{
  struct cursor in = { .data = counters->data + index * counters->width,
                       .size = counters->width,
                       .big_endian = counters->big_endian };
  uint64_t count = cursor_uint (&in, counters->width);
  if (count == 0)
    return NULL;
  if (counters->is_signed && count >> (8 * counters->width - 1))
    return error_new ("bin %" PRIu64 " has a negative count", index);

  uint128 start = histogram->low + bin_offset (&counters->grid, index);
  uint128 end = histogram->low + bin_offset (&counters->grid, index + 1);
  if (histogram->low == histogram->high || end > UINT64_MAX)
    return error_new ("bin %" PRIu64 " has samples but no address", index);

  /* With more bins than bytes, several bins lie within one byte.  */
  start -= start == end;
  struct error *err = reading_count (reading, 1);
  if (!err)
    VECTOR_PUSH (&histogram->bins,
                 (struct bin){ (uint64_t)start, (uint64_t)end, count });
  return err;
}

static struct error *
add_bins (struct reading *reading, struct histogram *histogram,
          const struct counters *counters)
{
  size_t bytes = histogram->size * counters->width;
  for (size_t at = 0; at < bytes; at += STRIDE)
    {
      size_t end = min_u64 (at + STRIDE, bytes);
      if (end - at == STRIDE && stride_is_empty (counters->data + at))
        continue;
      for (size_t i = at; i < end; i++)
        if (counters->data[i])
          {
            struct error *err
                = add_bin (reading, histogram, counters, i / counters->width);
            if (err)
              return err;
            i |= counters->width - 1;
          }
    }
  return NULL;
}

struct error *
histogram_add (struct reading *reading, const struct histogram *header,
               const struct counters *counters)
{
  struct recording *recording = VECTOR_LAST (&reading->recordings);
  if (header->low > header->high)
    return error_new ("the histogram's range, %#" PRIx64 " to %#" PRIx64
                      ", runs backwards",
                      header->low, header->high);
  if (recording->histograms.count == HISTOGRAM_LIMIT)
    return error_new ("more than the limit of %d histograms", HISTOGRAM_LIMIT);

  VECTOR_PUSH (&recording->histograms, *header);
  struct histogram *histogram = VECTOR_LAST (&recording->histograms);
  if (reading->hints.rate != 0
      && (histogram->rate == 0 || histogram_is_time (histogram)))
    histogram->rate = reading->hints.rate;
  return add_bins (reading, histogram, counters);
}

void
arcs_set_bucket (struct recording *recording, uint64_t low, uint64_t smallest,
                 uint64_t largest)
{
  uint64_t offsets = largest;
  VECTOR_FOR_EACH (arc, &recording->arcs)
    offsets |= arc->from - low;
  uint64_t grid = offsets & -offsets;
  VECTOR_FOR_EACH (arc, &recording->arcs)
    arc->bucket = grid >= smallest ? grid : 0;
}
