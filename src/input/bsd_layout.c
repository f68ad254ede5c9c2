#include "input/bsd_layout.h"

enum
{
  WIDEST_BIN = 64
};

struct bsd_header
bsd_read_range (struct cursor in, bool big_endian, unsigned word_size)
{
  struct bsd_header header = { .histogram.dimension = "seconds" };
  in.big_endian = big_endian;
  in.word_size = word_size;
  header.histogram.low = cursor_word (&in);
  header.histogram.high = cursor_word (&in);
  header.arcs_offset = cursor_u32 (&in);
  header.in = in;
  return header;
}

uint64_t
bsd_bin_width (const struct histogram *histogram, uint64_t size)
{
  if (bins_fill_range (histogram, size, USUAL_BIN_WIDTH))
    return USUAL_BIN_WIDTH;
  for (uint64_t width = 2; width <= WIDEST_BIN; width *= 2)
    if (bins_fill_range (histogram, size, width))
      return width;
  return 0;
}

static struct error *
read_bins (struct bsd_header *header, struct counters counters,
           struct reading *reading)
{
  struct histogram *histogram = &header->histogram;
  size_t start = header->in.offset;
  /* ssp writes a byte for each byte of its range, which may be odd.  */
  if (header->arcs_offset < start
      || (bsd_counter_bytes (header) % counters.width
          && bsd_counter_bytes (header) != histogram_span (histogram)))
    return error_new ("the file is damaged: its bins cannot end at offset %u",
                      header->arcs_offset);
  histogram->size = bsd_counter_bytes (header) / counters.width;
  counters.data = cursor_bytes (&header->in, bsd_counter_bytes (header));
  if (!counters.data)
    return cut_short (&header->in, "histogram", start);

  uint64_t width = bsd_bin_width (histogram, histogram->size);
  counters.big_endian = header->in.big_endian;
  counters.grid
      = width ? grid_of_width (width) : grid_spread_evenly (histogram);
  return histogram_add (reading, histogram, &counters);
}

static struct error *
read_arcs (struct bsd_header *header, unsigned count_size,
           struct reading *reading)
{
  struct recording *recording = VECTOR_LAST (&reading->recordings);
  struct cursor *in = &header->in;
  size_t surplus = cursor_left (in) % bsd_arc_size (header);
  if (surplus)
    return cut_short (in, "arc", in->size - surplus);

  struct error *err
      = reading_count (reading, cursor_left (in) / bsd_arc_size (header));
  while (!err && cursor_left (in))
    {
      struct arc arc = { .from = cursor_word (in) };
      arc.self = cursor_word (in);
      arc.count = cursor_uint (in, count_size);
      cursor_bytes (in, in->word_size - count_size);
      VECTOR_PUSH (&recording->arcs, arc);
    }
  return err;
}

struct error *
bsd_read_body (struct bsd_header header, const struct bsd_dialect *dialect,
               struct reading *reading)
{
  struct recording *recording
      = reading_begin (reading, dialect->name, &header.in);
  struct error *err = read_bins (&header, dialect->counters, reading);
  if (err || (err = read_arcs (&header, dialect->count_size, reading)))
    return err;

  /* The BSDs round a caller's address as they do a sample's, but NuttX uses
     two words.  */
  const struct histogram *histogram = &header.histogram;
  uint64_t width = bsd_bin_width (histogram, histogram->size);
  arcs_set_bucket (recording, histogram->low, USUAL_BIN_WIDTH,
                   max_u64 (width, 2 * header.in.word_size));
  if (histogram_is_aligned (histogram) && width == USUAL_BIN_WIDTH)
    recording->range_rule = RANGE_TO_ETEXT;
  return NULL;
}
