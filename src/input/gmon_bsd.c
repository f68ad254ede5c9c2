/* A header, the bins, and arcs to the end of the file: the BSDs, Cygwin,
   mingw-w64 and several embedded libraries.  The writers differ in details
   that the file does not state.  */

#include "input/histogram.h"

enum
{
  VERSION_44 = 0x00051879,
  USUAL_BIN_WIDTH = 4,
  WIDEST_BIN = 64,
  MOST_ARCS = 65534,

  /* An old header has no magic, and short ranges occur in any data.  */
  SHORTEST_OLD_RANGE = 64,

  /* No run lasts for 2^44 calls of one arc.  */
  IMPOSSIBLE_UPPER_HALF = 1 << 12
};

struct header
{
  struct cursor in; /* With the layout set, at the first bin.  */
  struct histogram histogram;
  uint32_t arcs_offset;

  /* FreeBSD's type of counter, OpenBSD's bytes of arcs, or garbage.  */
  int32_t extra;
  bool spare_is_zero;
};

struct dialect
{
  const char *name;
  struct counters counters;
  unsigned count_size;
};

static struct header
read_range (struct cursor in, bool big_endian, unsigned word_size)
{
  struct header header = { .histogram.dimension = "seconds" };
  in.big_endian = big_endian;
  in.word_size = word_size;
  header.histogram.low = cursor_word (&in);
  header.histogram.high = cursor_word (&in);
  header.arcs_offset = cursor_u32 (&in);
  header.in = in;
  return header;
}

static size_t
arc_size (const struct header *header)
{
  return 3 * header->in.word_size;
}

static uint64_t
counter_bytes (const struct header *header)
{
  return header->arcs_offset - header->in.offset;
}

/* Whether SIZE bins of WIDTH bytes make up the range; writers round either
   way.  */
static bool
bins_fill_range (const struct histogram *histogram, uint64_t size,
                 uint64_t width)
{
  uint64_t span = histogram_span (histogram);
  return size == span / width || (span % width && size == span / width + 1);
}

/* The bytes for each of SIZE bins if that is a power of two, otherwise 0.  */
static uint64_t
bin_width (const struct histogram *histogram, uint64_t size)
{
  if (bins_fill_range (histogram, size, USUAL_BIN_WIDTH))
    return USUAL_BIN_WIDTH;
  for (uint64_t width = 2; width <= WIDEST_BIN; width *= 2)
    if (bins_fill_range (histogram, size, width))
      return width;
  return 0;
}

static struct error *
read_bins (struct header *header, struct counters counters,
           struct reading *reading)
{
  struct histogram *histogram = &header->histogram;
  size_t start = header->in.offset;
  if (header->arcs_offset < start || counter_bytes (header) % counters.width)
    return error_new ("the file is damaged: its bins cannot end at offset %u",
                      header->arcs_offset);
  histogram->size = counter_bytes (header) / counters.width;
  counters.data = cursor_bytes (&header->in, counter_bytes (header));
  if (!counters.data)
    return cut_short (&header->in, "histogram", start);

  uint64_t width = bin_width (histogram, histogram->size);
  counters.big_endian = header->in.big_endian;
  counters.grid
      = width ? grid_of_width (width) : grid_spread_evenly (histogram);
  return histogram_add (reading, histogram, &counters);
}

static struct error *
read_arcs (struct header *header, unsigned count_size, struct reading *reading)
{
  struct recording *recording = VECTOR_LAST (&reading->recordings);
  struct cursor *in = &header->in;
  size_t surplus = cursor_left (in) % arc_size (header);
  if (surplus)
    return cut_short (in, "arc", in->size - surplus);

  struct error *err
      = reading_count (reading, cursor_left (in) / arc_size (header));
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

static struct error *
read_body (struct header header, const struct dialect *dialect,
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
  uint64_t width = bin_width (histogram, histogram->size);
  arcs_set_bucket (recording, histogram->low, USUAL_BIN_WIDTH,
                   max_u64 (width, 2 * header.in.word_size));
  if (histogram_is_aligned (histogram) && width == USUAL_BIN_WIDTH)
    recording->range_rule = RANGE_TO_ETEXT;
  return NULL;
}

/* 4.4BSD.  */

static bool
find_header (struct cursor file, struct header *header)
{
  for (unsigned i = 0; i < 4; i++)
    {
      *header = read_range (file, i % 2, i < 2 ? 4 : 8);
      if (cursor_u32 (&header->in) != VERSION_44)
        continue;
      header->histogram.rate = cursor_u32 (&header->in);
      header->extra = (int32_t)cursor_u32 (&header->in);
      header->spare_is_zero = cursor_u64 (&header->in) == 0;
      return true;
    }
  return false;
}

static bool
has_bsd_signature (struct cursor file)
{
  struct header header;
  return find_header (file, &header);
}

/* The bytes for each counter if EXTRA is a type of FreeBSD's, otherwise 0.  */
static unsigned
typed_width (const struct header *header)
{
  int64_t bits = llabs (header->extra);
  return bits == 8 || bits == 16 || bits == 32 || bits == 64
             ? (unsigned)bits / 8
             : 0;
}

static bool
looks_like_freebsd (const struct header *header, const struct target *target)
{
  if (target->system == SYSTEM_FREEBSD)
    return true;
  if (!typed_width (header) || !header->spare_is_zero)
    return false;

  /* The kernel's wide counters for wide bins take up the usual room.  */
  return !bins_fill_range (&header->histogram, counter_bytes (header) / 2,
                           USUAL_BIN_WIDTH)
         || (!target->machine && typed_width (header) == 8);
}

/* mingw-w64's counts have 32 bits, and the same garbage follows each.  */
static bool
looks_like_mingw (const struct header *header, const struct target *target)
{
  struct cursor in = header->in;
  if (in.big_endian || target->system == SYSTEM_MINGW)
    return !in.big_endian;

  uint64_t shared = 0;
  cursor_seek (&in, header->arcs_offset);
  while (in.word_size == 8 && cursor_bytes (&in, 2 * 8))
    {
      uint64_t upper = cursor_u64 (&in) >> 32;
      if (!upper || (shared && upper != shared))
        return false;
      shared = upper;
    }
  bool may_be_windows = !target->machine || target->system == SYSTEM_CYGWIN;
  return shared >= (may_be_windows ? 1 : IMPOSSIBLE_UPPER_HALF);
}

static bool
looks_like_psp (const struct header *header, const struct target *target)
{
  return (!target->machine || target->machine == EM_MIPS)
         && header->in.word_size == 4 && !header->in.big_endian
         && header->histogram.rate == 1000 && !header->extra
         && header->spare_is_zero && counter_bytes (header) % 4 == 0
         && bins_fill_range (&header->histogram, counter_bytes (header) / 4,
                             USUAL_BIN_WIDTH);
}

static struct dialect
choose_dialect (const struct header *header, const struct reading *reading)
{
  const struct target *target = &reading->hints.target;
  unsigned word = header->in.word_size;
  struct counters plain = { .width = 2 };
  struct counters typed
      = { .width = typed_width (header), .is_signed = header->extra < 0 };
  typed = typed.width ? typed : plain;

  bool freebsd = looks_like_freebsd (header, target);
  if (reading_is_from (reading, "pmcstat", freebsd && !header->histogram.rate))
    return (struct dialect){ "pmcstat", typed, word };
  if (reading_is_from (reading, "freebsd", freebsd))
    return (struct dialect){ "freebsd", typed, word };
  if (reading_is_from (reading, "mingw", looks_like_mingw (header, target)))
    return (struct dialect){ "mingw", plain, 4 };
  if (reading_is_from (reading, "psp", looks_like_psp (header, target)))
    return (struct dialect){ "psp", { .width = 4 }, word };
  return (struct dialect){ "bsd", plain, word };
}

/* Other writers' garbage can pass for OpenBSD's size of the arcs, so it is
   no ground for refusing a file.  */
static void
check_promised_arcs (const struct header *header, struct recording *recording)
{
  uint64_t bytes = (uint32_t)header->extra;
  uint64_t promised = bytes / arc_size (header);
  if (header->spare_is_zero && bytes % arc_size (header) == 0
      && promised <= MOST_ARCS && promised > recording->arcs.count)
    text_list_add (&recording->warnings,
                   "If this profile is from OpenBSD, it is cut short at "
                   "offset %zu: it holds %zu of its %u arcs.",
                   header->in.size, recording->arcs.count, (unsigned)promised);
}

static void
describe (const struct header *header, struct recording *recording)
{
  if (strcmp (recording->format, "bsd") == 0)
    check_promised_arcs (header, recording);
  else if (strcmp (recording->format, "mingw") == 0)
    text_list_add (&recording->notes,
                   "mingw-w64 samples only the main thread, by elapsed time.");
  else if (strcmp (recording->format, "psp") == 0)
    {
      recording->range_rule = RANGE_FREE;
      text_list_add (&recording->notes,
                     "The PSP library charges each sample to the function "
                     "that was entered last.");
    }
  else if (strcmp (recording->format, "pmcstat") == 0)
    {
      struct histogram *histogram = recording->histograms.items;
      if (!histogram->rate)
        snprintf (histogram->dimension, DIMENSION_SIZE, "events");
      recording->range_rule = RANGE_FREE;
      VECTOR_FOR_EACH (arc, &recording->arcs)
        arc->bucket = 0;
      text_list_add (&recording->notes,
                     "pmcstat samples a hardware event, and its calls count "
                     "the samples in which the call was on the stack.");
    }
}

static struct error *
read_bsd (struct cursor file, struct reading *reading)
{
  struct header header;
  if (!find_header (file, &header) || header.in.overrun)
    return cut_short (&file, "header", 0);
  struct dialect dialect = choose_dialect (&header, reading);
  struct error *err = read_body (header, &dialect, reading);
  if (!err)
    describe (&header, VECTOR_LAST (&reading->recordings));
  return err;
}

const struct input_format bsd_format = {
  .names
  = (const char *const[]){ "bsd", "freebsd", "pmcstat", "mingw", "psp", NULL },
  .has_signature = has_bsd_signature,
  .read = read_bsd,
};

/* Old BSD: no magic and no rate.  */

enum old_fit
{
  OLD_WHOLE = 1,  /* The file ends with its last arc.  */
  OLD_SHAPED = 2, /* The bins have a width that writers use.  */
};

static unsigned
old_fit (const struct header *header)
{
  const struct histogram *histogram = &header->histogram;
  if (header->in.overrun || histogram->low >= histogram->high
      || header->arcs_offset < header->in.offset || counter_bytes (header) % 2)
    return 0;
  bool whole
      = header->arcs_offset <= header->in.size
        && (header->in.size - header->arcs_offset) % arc_size (header) == 0;
  uint64_t size = counter_bytes (header) / 2;
  bool shaped = histogram_span (histogram) >= SHORTEST_OLD_RANGE
                && histogram_is_aligned (histogram) && size > 1
                && bin_width (histogram, size);
  return (whole ? OLD_WHOLE : 0) | (shaped ? OLD_SHAPED : 0);
}

/* Return how well the best layout fits.  A 64-bit header may be padded to a
   whole word.  */
static unsigned
find_old_header (struct cursor file, struct header *best)
{
  unsigned best_fit = 0;
  for (unsigned i = 0; i < 6; i++)
    {
      struct header header = read_range (file, i % 2, i < 2 ? 4 : 8);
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
  struct header header;
  return find_old_header (file, &header) & OLD_SHAPED;
}

static bool
holds_old_bsd (struct cursor file)
{
  struct header header;
  return find_old_header (file, &header) == (OLD_SHAPED | OLD_WHOLE);
}

static bool
could_hold_old_bsd (struct cursor file)
{
  struct header header;
  return find_old_header (file, &header);
}

static struct error *
read_old_bsd (struct cursor file, struct reading *reading)
{
  struct header header = { 0 };
  find_old_header (file, &header);
  struct dialect dialect = { "old-bsd", { .width = 2 }, header.in.word_size };
  return read_body (header, &dialect, reading);
}

const struct input_format old_bsd_format = {
  .names = (const char *const[]){ "old-bsd", NULL },
  .has_signature = has_old_bsd_signature,
  .holds_profile = holds_old_bsd,
  .could_hold = could_hold_old_bsd,
  .read = read_old_bsd,
};
