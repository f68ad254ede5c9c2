/* The format before 4.4BSD, which has no magic and no rate.  */

#include "input/bsd_layout.h"

enum
{
  /* Shorter ranges turn up by chance in any data.  */
  SHORTEST_OLD_RANGE = 64
};

enum old_fit
{
  OLD_WHOLE = 1,  /* The file ends with its last arc.  */
  OLD_SHAPED = 2, /* The bins have a width that writers use.  */
};

static unsigned
old_fit (const struct bsd_header *header)
{
  const struct histogram *histogram = &header->histogram;
  if (header->in.overrun || histogram->low >= histogram->high
      || header->arcs_offset < header->in.offset
      || bsd_counter_bytes (header) % 2)
    return 0;
  bool whole
      = header->arcs_offset <= header->in.size
        && (header->in.size - header->arcs_offset) % bsd_arc_size (header)
               == 0;
  uint64_t size = bsd_counter_bytes (header) / 2;
  bool shaped = histogram_span (histogram) >= SHORTEST_OLD_RANGE
                && histogram_is_aligned (histogram) && size > 1
                && bsd_bin_width (histogram, size);
  return (whole ? OLD_WHOLE : 0) | (shaped ? OLD_SHAPED : 0);
}

/* Return how well the best layout fits.  A 64-bit header may be padded to a
   whole word.  */
static unsigned
find_old_header (struct cursor file, struct bsd_header *best)
{
  unsigned best_fit = 0;
  for (unsigned i = 0; i < 6; i++)
    {
      struct bsd_header header = bsd_read_range (file, i % 2, i < 2 ? 4 : 8);
      cursor_bytes (&header.in, i < 4 ? 0 : 4);
      if (old_fit (&header) > best_fit)
        {
          best_fit = old_fit (&header);
          *best = header;
        }
    }
  return best_fit;
}

static bool
has_old_bsd_signature (struct cursor file)
{
  struct bsd_header header;
  return find_old_header (file, &header) & OLD_SHAPED;
}

static bool
holds_old_bsd (struct cursor file)
{
  struct bsd_header header;
  return find_old_header (file, &header) == (OLD_SHAPED | OLD_WHOLE);
}

static bool
could_hold_old_bsd (struct cursor file)
{
  struct bsd_header header;
  return find_old_header (file, &header);
}

static struct error *
read_old_bsd (struct cursor file, struct reading *reading)
{
  struct bsd_header header = { 0 };
  find_old_header (file, &header);
  struct bsd_dialect dialect
      = { "old-bsd", { .width = 2 }, header.in.word_size };
  return bsd_read_body (header, &dialect, reading);
}

const struct input_format old_bsd_format = {
  .names = (const char *const[]){ "old-bsd", NULL },
  .has_signature = has_old_bsd_signature,
  .confirms_signature = holds_old_bsd,
  .can_be_forced = could_hold_old_bsd,
  .read = read_old_bsd,
};
