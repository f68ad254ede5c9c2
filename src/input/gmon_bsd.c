/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The BSD formats: a header, the bins, and arcs to the end of the file.  */

#include "input/reader.h"

enum
{
  USUAL_BIN_WIDTH = 4,

  WIDEST_BIN = 64,

  VERSION_44 = 0x00051879,
  MOST_ARCS = 65534,

  /* No run lasts for 2^44 calls of one arc.  */
  IMPOSSIBLE_UPPER_HALF = 1 << 12,

  /* Shorter ranges occur by chance in any data.  */
  SHORTEST_OLD_RANGE = 64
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

/* What a writer does that the file does not state.  */
struct bsd_dialect
{
  const char *name;
  bool (*is_likely) (const struct bsd_header *, const struct target *);
  unsigned counter_size; /* 0 if the header may give FreeBSD's type.  */
  unsigned count_size;   /* Of an arc; 0 for a whole word.  */
  void (*describe) (const struct bsd_header *, struct recording *);
  const char *note;
};

static size_t
bsd_arc_size (const struct bsd_header *header)
{
  return 3 * header->in.word_size;
}

static uint64_t
bsd_counter_bytes (const struct bsd_header *header)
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

/* Read the first three fields of a header, in the given layout.  */
static struct bsd_header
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

/* The bytes for each of SIZE bins if that is a power of two, otherwise 0.  */
static uint64_t
bsd_bin_width (const struct histogram *histogram, uint64_t size)
{
  if (bins_fill_range (histogram, size, USUAL_BIN_WIDTH))
    return USUAL_BIN_WIDTH;
  for (uint64_t width = 2; width <= WIDEST_BIN; width *= 2)
    if (bins_fill_range (histogram, size, width))
      return width;
  return 0;
}

/* The bytes for each counter if EXTRA is a type of FreeBSD's, otherwise 0.  */
static unsigned
typed_width (const struct bsd_header *header)
{
  int64_t bits = llabs (header->extra);
  return bits == 8 || bits == 16 || bits == 32 || bits == 64
             ? (unsigned)bits / 8
             : 0;
}

static struct error *
read_bins (struct bsd_header *header, unsigned counter_size,
           struct reading *reading)
{
  struct histogram *histogram = &header->histogram;
  size_t start = header->in.offset;
  struct counters counters = { .width = counter_size ? counter_size : 2 };
  unsigned typed = typed_width (header);
  if (!counter_size && typed)
    counters
        = (struct counters){ .width = typed, .is_signed = header->extra < 0 };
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

/* Add a recording with what follows HEADER.  */
static struct error *
bsd_read_body (struct bsd_header header, const struct bsd_dialect *dialect,
               struct reading *reading)
{
  struct recording *recording
      = reading_begin (reading, dialect->name, &header.in);
  unsigned count_size
      = dialect->count_size ? dialect->count_size : header.in.word_size;
  struct error *err = read_bins (&header, dialect->counter_size, reading);
  if (err || (err = read_arcs (&header, count_size, reading)))
    return err;

  /* The BSDs round a caller's address as they do a sample's, but NuttX uses
     two words.  */
  const struct histogram *histogram = &header.histogram;
  uint64_t width = bsd_bin_width (histogram, histogram->size);
  arcs_set_bucket (recording, histogram->low, USUAL_BIN_WIDTH,
                   max_u64 (width, 2 * header.in.word_size));
  if (histogram_is_aligned (histogram) && width == USUAL_BIN_WIDTH)
    recording->range_rule = RANGE_TO_ETEXT;
  if (dialect->describe)
    dialect->describe (&header, recording);
  if (dialect->note)
    text_list_add (&recording->notes, "%s", dialect->note);
  return NULL;
}

/* The format of 4.4BSD: the BSDs, Cygwin, mingw-w64 and several embedded
   libraries.  The writers differ in details that the file does not state.  */

static bool
find_header (struct cursor file, struct bsd_header *header)
{
  for (unsigned i = 0; i < 4; i++)
    {
      *header = bsd_read_range (file, i % 2, i < 2 ? 4 : 8);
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
  struct bsd_header header;
  return find_header (file, &header);
}

static bool
looks_like_freebsd (const struct bsd_header *header,
                    const struct target *target)
{
  if (target->system == SYSTEM_FREEBSD)
    return true;
  if (!typed_width (header) || !header->spare_is_zero)
    return false;

  /* The kernel's wide counters for wide bins occupy the usual number of bytes.
   */
  return !bins_fill_range (&header->histogram, bsd_counter_bytes (header) / 2,
                           USUAL_BIN_WIDTH)
         || (!target->machine && typed_width (header) == 8);
}

/* mingw-w64's counts have 32 bits, and the same garbage follows each.  */
static bool
looks_like_mingw (const struct bsd_header *header, const struct target *target)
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
looks_like_psp (const struct bsd_header *header, const struct target *target)
{
  return (!target->machine || target->machine == EM_MIPS)
         && header->in.word_size == 4 && !header->in.big_endian
         && header->histogram.rate == 1000 && !header->extra
         && header->spare_is_zero && bsd_counter_bytes (header) % 4 == 0
         && bins_fill_range (&header->histogram,
                             bsd_counter_bytes (header) / 4, USUAL_BIN_WIDTH);
}

/* Ports to Cortex-M have bins of two bytes too.  */
static bool
looks_like_ssp (const struct bsd_header *header, const struct target *target)
{
  bool on_windows = target->machine ? target->system == SYSTEM_MINGW
                                          || target->system == SYSTEM_CYGWIN
                                    : header->in.word_size == 8;
  return on_windows && header->histogram.rate == 100 && !header->extra
         && header->spare_is_zero
         && bsd_counter_bytes (header) == histogram_span (&header->histogram);
}

static bool
looks_like_pmcstat (const struct bsd_header *header,
                    const struct target *target)
{
  return header->histogram.rate == 0 && looks_like_freebsd (header, target);
}

/* Cygwin's profiler has no arcs, and does not round the end of its range.  */
static void
describe_range (const struct bsd_header *header, struct recording *recording)
{
  const struct histogram *histogram = recording->histograms.items;
  uint64_t width = bsd_bin_width (histogram, histogram->size);
  if (width == 2 && header->in.word_size == 4)
    recording->firmware_machines = embedded_machines;
  else if (width == USUAL_BIN_WIDTH && recording->range_rule == RANGE_FREE
           && recording->arcs.count == 0 && header->spare_is_zero)
    recording->range_rule = RANGE_SECTION;
}

/* Other writers' garbage can look like OpenBSD's size of the arcs, so a
   mismatch is only a warning.  */
static void
describe_bsd (const struct bsd_header *header, struct recording *recording)
{
  describe_range (header, recording);
  uint64_t bytes = (uint32_t)header->extra;
  uint64_t stated = bytes / bsd_arc_size (header);
  if (header->spare_is_zero && bytes % bsd_arc_size (header) == 0
      && stated <= MOST_ARCS && stated > recording->arcs.count)
    text_list_add (&recording->warnings,
                   "If this profile is from OpenBSD, it is cut short at "
                   "offset %zu: it holds %zu of its %u arcs.",
                   header->in.size, recording->arcs.count, (unsigned)stated);
}

static void
describe_ssp (const struct bsd_header *header ATTRIBUTE_UNUSED,
              struct recording *recording)
{
  struct histogram *histogram = recording->histograms.items;
  snprintf (histogram->dimension, DIMENSION_SIZE, "instructions");
  histogram->rate = 1;
  VECTOR_FOR_EACH (arc, &recording->arcs)
    arc->bucket = 0;
}

static void
describe_pmcstat (const struct bsd_header *header ATTRIBUTE_UNUSED,
                  struct recording *recording)
{
  struct histogram *histogram = recording->histograms.items;
  if (histogram->rate == 0)
    snprintf (histogram->dimension, DIMENSION_SIZE, "events");
  recording->range_rule = RANGE_FREE;
  recording->arcs_are_samples = true;
  VECTOR_FOR_EACH (arc, &recording->arcs)
    arc->bucket = 0;
}

static void
describe_psp (const struct bsd_header *header ATTRIBUTE_UNUSED,
              struct recording *recording)
{
  static const uint16_t mips[] = { EM_MIPS, EM_NONE };
  recording->range_rule = RANGE_FREE;
  recording->firmware_machines = mips;
}

/* The first that fits is taken, and otherwise the last.  */
static const struct bsd_dialect dialects[] = {
  { "pmcstat", looks_like_pmcstat, 0, 0, describe_pmcstat,
    "pmcstat samples a hardware event." },
  { "freebsd", looks_like_freebsd, 0, 0, NULL, NULL },
  { "ssp", looks_like_ssp, 2, 4, describe_ssp,
    "ssp counts instructions, not time, and each count wraps at 65536.  Its "
    "calls into DLLs are under <Unknown>." },
  { "mingw", looks_like_mingw, 2, 4, describe_range,
    "mingw-w64 samples only the main thread, by elapsed time." },
  { "psp", looks_like_psp, 4, 0, describe_psp,
    "The PSP library charges each sample to the function that was entered "
    "last." },
  { "bsd", NULL, 2, 0, describe_bsd, NULL },
};

static struct error *
read_bsd (struct cursor file, struct reading *reading)
{
  struct bsd_header header;
  if (!find_header (file, &header) || header.in.overrun)
    return cut_short (&file, "header", 0);
  const struct bsd_dialect *dialect = dialects;
  while (dialect->is_likely
         && !reading_is_from (
             reading, dialect->name,
             dialect->is_likely (&header, &reading->hints.target)))
    dialect++;
  return bsd_read_body (header, dialect, reading);
}

const struct input_format bsd_format = {
  .names = (const char *const[]){ "bsd", "freebsd", "pmcstat", "mingw", "ssp",
                                  "psp", NULL },
  .has_signature = has_bsd_signature,
  .read = read_bsd,
};

/* The format before 4.4BSD, which has no magic number and no rate.  */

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
  const struct bsd_dialect dialect = { "old-bsd", .counter_size = 2 };
  return bsd_read_body (header, &dialect, reading);
}

const struct input_format old_bsd_format = {
  .names = (const char *const[]){ "old-bsd", NULL },
  .has_signature = has_old_bsd_signature,
  .confirms_signature = holds_old_bsd,
  .can_be_forced = could_hold_old_bsd,
  .read = read_old_bsd,
};
