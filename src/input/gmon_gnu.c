/* SPDX-License-Identifier: GPL-3.0-or-later */
/* GNU tagged records: glibc, gprof -s, OpenOCD, ESP-IDF, elfutils'
   eu-stackprof and OProfile's opgprof.

   The file does not state its word size, so its records are first stepped
   over in each possible layout, which touches no bins, and then decoded in
   the layout that fits best.  */

#include "input/reader.h"

enum
{
  HEADER_SIZE = 20,
  SPARE_OFFSET = 8,
  BIN_BYTES = 2,
  GLIBC_FULL_SCALE = 65536,
  GLIBC_RATE = 100,
  OPENOCD_MOST_BINS = 128 * 1024,
  ESP32_CODE_START = 0x40000000,
  ESP32_CODE_END = 0x50000000
};

enum tag
{
  TAG_HISTOGRAM,
  TAG_ARC,
  TAG_BLOCKS
};

/* In the order of the format's names.  The first that fits is taken.  */
enum writer
{
  WRITER_OTHER,
  WRITER_OPGPROF,
  WRITER_STACKPROF,
  WRITER_OPENOCD,
  WRITER_ESP_IDF,
  WRITER_COUNT
};

/* A pass over the records in one layout.  */
struct walk
{
  struct cursor in;
  uint32_t version;
  unsigned block_count_size; /* glibc writes a size_t, gprof 4 bytes.  */
  struct reading *reading;   /* NULL to step over the records.  */
  enum writer writer;

  /* What was seen.  */
  bool is_valid;
  bool is_unlikely; /* Legal, but more likely a wrong layout.  */
  size_t histograms, openocd_histograms, stackprof_histograms, arcs;
  struct histogram first;
};

static bool
has_glibc_shape (const struct histogram *histogram, unsigned word_size)
{
  return histogram_is_aligned (histogram)
         && histogram->size * BIN_BYTES
                == round_up (histogram_span (histogram) / 2, word_size);
}

static bool
has_openocd_shape (const struct histogram *histogram)
{
  return histogram->size
         == min_u64 (histogram_span (histogram) / 2, OPENOCD_MOST_BINS);
}

/* Its range includes its end, and each byte has a bin.  */
static bool
has_stackprof_shape (const struct histogram *histogram)
{
  return histogram->size == histogram_span (histogram) + 1;
}

static bool
has_esp_idf_shape (const struct histogram *histogram)
{
  return histogram->size == round_up (histogram_span (histogram), 8) / 4;
}

/* The file omits glibc's scale.  That is worked out in single precision,
   except on i386, where the x87 keeps enough bits for it to be exact.  */
static struct bin_grid
glibc_grid (const struct histogram *histogram, const struct target *target)
{
  uint64_t bytes = histogram->size * BIN_BYTES;
  uint64_t span = histogram_span (histogram);
  uint64_t scale = GLIBC_FULL_SCALE;
  if (bytes < span)
    scale = target->machine == EM_386
                ? bytes * GLIBC_FULL_SCALE / span
                : (uint64_t)((float)bytes / (float)span * GLIBC_FULL_SCALE);
  return (struct bin_grid){ 2, GLIBC_FULL_SCALE, scale };
}

static struct bin_grid
choose_grid (const struct walk *walk, const struct histogram *histogram)
{
  if (walk->writer == WRITER_ESP_IDF)
    return grid_of_width (4);
  if (walk->writer == WRITER_OTHER && histogram->size > 0
      && has_glibc_shape (histogram, walk->in.word_size))
    return glibc_grid (histogram, &walk->reading->hints.target);
  return grid_spread_evenly (histogram);
}

static bool
is_plain_text (const char *text)
{
  for (const char *c = text; *c; c++)
    if (*c < ' ' || *c > '~')
      return false;
  return *text;
}

/* eu-stackprof calls the CPU clock "ticks", and states a rate for other events
   too.  opgprof knows no rate, and states 1.  */
static void
correct_header (const struct walk *walk, struct histogram *header)
{
  bool is_clock = strcmp (header->dimension, "ticks") == 0;
  if (walk->writer == WRITER_STACKPROF)
    {
      header->high++;
      header->rate = is_clock ? header->rate : 1;
    }
  if (walk->writer == WRITER_OPGPROF)
    header->rate = 0;
  if (walk->writer == WRITER_OPGPROF
      || (walk->writer == WRITER_STACKPROF && is_clock))
    snprintf (header->dimension, DIMENSION_SIZE, "seconds");
}

static struct error *
read_histogram (struct walk *walk)
{
  struct histogram header = histogram_read_header (&walk->in);
  if (walk->in.overrun)
    return NULL;
  /* A halted core reads as the highest address, where OpenOCD's end wraps.  */
  if (walk->in.word_size == 4 && header.high < header.low
      && (uint32_t)histogram_span (&header) == header.size * 2)
    header.high += (uint64_t)1 << 32;
  if (walk->histograms++ == 0)
    {
      walk->first = header;
      walk->is_unlikely |= header.low > header.high
                           || (header.low == header.high && header.size > 1)
                           || !is_plain_text (header.dimension);
    }
  walk->openocd_histograms += has_openocd_shape (&header);
  walk->stackprof_histograms += has_stackprof_shape (&header);

  const unsigned char *bins
      = cursor_bytes (&walk->in, header.size * BIN_BYTES);
  if (!bins || !walk->reading)
    return NULL;
  correct_header (walk, &header);
  struct counters counters
      = { .data = bins,
          .width = BIN_BYTES,
          .big_endian = walk->in.big_endian && walk->writer != WRITER_OPENOCD,
          .grid = choose_grid (walk, &header) };
  return histogram_add (walk->reading, &header, &counters);
}

static void
read_arc (struct walk *walk)
{
  struct arc arc = { 0 };
  arc.from = cursor_word (&walk->in);
  arc.self = cursor_word (&walk->in);
  arc.count = cursor_u32 (&walk->in);
  if (walk->in.overrun)
    return;

  /* One address was read as two, or two as one.  */
  walk->is_unlikely
      |= !walk->histograms && !walk->arcs
         && (!arc.from || !arc.self || (arc.from ^ arc.self) >> 32);
  walk->arcs++;
  if (walk->reading)
    VECTOR_PUSH (&VECTOR_LAST (&walk->reading->recordings)->arcs, arc);
}

static struct error *
read_blocks (struct walk *walk)
{
  struct cursor *in = &walk->in;
  if (walk->version == 0)
    return error_new ("the basic-block record at offset %zu is of version 0, "
                      "which has no fixed layout",
                      in->offset - 1);

  uint64_t count = cursor_uint (in, walk->block_count_size);
  struct cursor pairs = *in;
  if (!cursor_has_items (in, count, 2 * in->word_size))
    in->overrun = true;
  if (!cursor_bytes (in, count * 2 * in->word_size) || count == 0)
    return NULL;
  if (!walk->reading)
    {
      /* Half of a wide count was read as part of an address.  */
      walk->is_unlikely
          |= in->word_size == 8 && (uint32_t)cursor_u64 (&pairs) == 0;
      return NULL;
    }

  struct error *err = reading_count (walk->reading, count);
  for (uint64_t i = 0; !err && i < count; i++)
    {
      struct block block = { .address = cursor_word (&pairs) };
      block.count = cursor_word (&pairs);
      VECTOR_PUSH (&VECTOR_LAST (&walk->reading->recordings)->blocks, block);
    }
  return err;
}

static struct error *
read_records (struct walk *walk)
{
  static const char *const names[]
      = { "histogram", "arc", "basic-block record" };
  struct error *err = NULL;
  while (!err && cursor_left (&walk->in))
    {
      size_t start = walk->in.offset;
      uint8_t tag = cursor_u8 (&walk->in);
      if (tag == TAG_HISTOGRAM)
        err = read_histogram (walk);
      else if (tag == TAG_ARC)
        read_arc (walk);
      else if (tag == TAG_BLOCKS)
        err = read_blocks (walk);
      else
        return error_new ("the file is damaged: the record at offset %zu has "
                          "the unknown tag %u",
                          start, tag);
      if (walk->in.overrun)
        return cut_short (&walk->in, names[tag], start);
    }
  return err;
}

static struct walk
start_walk (struct cursor in, bool big_endian, unsigned word_size,
            unsigned block_count_size)
{
  in.big_endian = big_endian;
  in.word_size = word_size;
  cursor_seek (&in, 4);
  uint32_t version = cursor_u32 (&in);
  /* Xilinx's tools write it little-endian for big-endian processors too.  */
  if (big_endian && word_size == 4 && version == __builtin_bswap32 (1))
    version = 1;
  cursor_seek (&in, HEADER_SIZE);
  return (struct walk){ .in = in,
                        .version = version,
                        .block_count_size = block_count_size };
}

/* A file that is cut short may by chance end at a record of the wrong layout,
   so being plausible matters more than reaching the end without an error.  */
static uint64_t
plausibility (const struct walk *walk, const struct target *target)
{
  uint64_t rank = (walk->is_unlikely ? 0U : 2U) + walk->is_valid;
  rank = rank * (2 * (uint64_t)UINT32_MAX) + walk->in.offset;
  rank = rank * 2 + (walk->in.word_size == target->word_size);
  return rank * 2 + (walk->in.big_endian == target->big_endian);
}

/* Step over the records in each layout, and return the best such walk.  If
   the version is not known in either byte order, it is above 1.  */
static struct walk
find_layout (struct cursor file, const struct target *target)
{
  static const unsigned sizes[][2] = { { 8, 4 }, { 4, 4 }, { 8, 8 } };
  struct walk best = start_walk (file, false, 8, 4);
  uint64_t best_rank = 0;
  for (size_t i = 0; i < 2 * ARRAY_SIZE (sizes); i++)
    {
      struct walk walk
          = start_walk (file, i % 2, sizes[i / 2][0], sizes[i / 2][1]);
      if (walk.version > 1
          || (walk.block_count_size == 8 && best.is_valid
              && !best.is_unlikely))
        continue;
      struct error *err = read_records (&walk);
      walk.is_valid = !err;
      error_free (err);
      if (plausibility (&walk, target) > best_rank)
        {
          best = walk;
          best_rank = plausibility (&walk, target);
        }
    }
  return best;
}

/* A range of 512 KiB has glibc's shape too, but OpenOCD measures its rate.  */
static bool
looks_like_openocd (const struct walk *seen)
{
  const struct histogram *first = &seen->first;
  bool like_glibc = first->size == OPENOCD_MOST_BINS
                    && first->rate == GLIBC_RATE && has_glibc_shape (first, 4);
  return seen->in.word_size == 4 && !seen->arcs && seen->histograms
         && seen->openocd_histograms == seen->histograms && !like_glibc;
}

/* An aligned range has glibc's shape too, but ESP32 code has an address that
   a Linux program for the same processors does not.  */
static bool
looks_like_esp_idf (const struct walk *seen, const struct target *target)
{
  const struct histogram *first = &seen->first;
  bool on_esp32 = first->low >= ESP32_CODE_START
                  && first->high <= ESP32_CODE_END
                  && (!target->machine || target->machine == EM_XTENSA
                      || target->machine == EM_RISCV);
  return seen->in.word_size == 4 && !seen->in.big_endian
         && seen->histograms == 1 && has_esp_idf_shape (first)
         && (on_esp32 || !histogram_is_aligned (first));
}

static bool
looks_like_stackprof (const struct walk *seen)
{
  return seen->histograms && seen->stackprof_histograms == seen->histograms
         && strcmp (seen->first.dimension, "seconds") != 0;
}

static bool
looks_like_opgprof (const struct walk *seen)
{
  const struct histogram *first = &seen->first;
  return seen->histograms == 1 && first->rate == 1
         && strcmp (first->dimension, "samples") == 0
         && (2 * first->size == histogram_span (first)
             || 8 * first->size == histogram_span (first));
}

static enum writer
find_writer (const struct walk *seen, const struct reading *reading)
{
  const bool looks_like[WRITER_COUNT] = {
    [WRITER_OPGPROF] = looks_like_opgprof (seen),
    [WRITER_STACKPROF] = looks_like_stackprof (seen),
    [WRITER_OPENOCD] = looks_like_openocd (seen),
    [WRITER_ESP_IDF] = looks_like_esp_idf (seen, &reading->hints.target),
  };
  for (enum writer each = WRITER_OTHER + 1; each < WRITER_COUNT; each++)
    if (reading_is_from (reading, gnu_format.names[each], looks_like[each]))
      return each;
  return WRITER_OTHER;
}

/* gprof -s keeps the histogram of a BSD library too.  */
static bool
is_from_c_library (const struct walk *seen)
{
  const struct histogram *first = &seen->first;
  return seen->histograms == 1 && histogram_is_aligned (first)
         && (has_glibc_shape (first, seen->in.word_size)
             || first->size == histogram_span (first) / 4);
}

/* gprof -s moves each caller's address off the grid, to the start of its line
   or function.  Where instructions are aligned that looks like a finer grid,
   but gprof also leaves the header's spare bytes unset.  */
static void
set_bucket (struct recording *recording, struct cursor file, uint64_t low)
{
  static const char zeros[HEADER_SIZE - SPARE_OFFSET];
  uint64_t usual = 2 * recording->word_size;
  cursor_seek (&file, SPARE_OFFSET);
  arcs_set_bucket (recording, low,
                   starts_with (file, zeros, sizeof zeros) ? 4 : usual, usual);
}

/* Recent versions continue counting in a further record for the same range. */
static void
warn_of_full_bins (struct recording *recording)
{
  size_t full = 0;
  recording_normalise (recording);
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    VECTOR_FOR_EACH (bin, &histogram->bins)
      full += bin->count == UINT16_MAX;
  if (full)
    text_list_add (&recording->warnings,
                   "OpenOCD stopped counting at 65535 in %zu bin%s, so the "
                   "hottest code has too little time. Profile for less long.",
                   full, plural (full));
}

static void
describe_writer (enum writer writer, struct recording *recording)
{
  static const uint16_t esp32[] = { EM_XTENSA, EM_RISCV, EM_NONE };
  if (writer == WRITER_ESP_IDF)
    recording->firmware_machines = esp32;
  else if (writer == WRITER_OPENOCD)
    {
      recording->firmware_machines = embedded_machines;
      recording->has_fixed_layout = true;
      warn_of_full_bins (recording);
    }
  else if (writer != WRITER_OTHER)
    {
      recording->arcs_are_samples = true;
      VECTOR_FOR_EACH (arc, &recording->arcs)
        arc->bucket = 1;
    }
}

static struct error *
read_gnu (struct cursor file, struct reading *reading)
{
  if (file.size < HEADER_SIZE)
    return cut_short (&file, "header", 0);
  struct walk seen = find_layout (file, &reading->hints.target);
  if (seen.version > 1)
    return error_new ("the file is damaged, or of an unknown version: its "
                      "version word is %#x",
                      seen.version);

  struct walk walk = start_walk (file, seen.in.big_endian, seen.in.word_size,
                                 seen.block_count_size);
  if (!seen.is_valid)
    return read_records (&walk);
  walk.reading = reading;
  walk.writer = find_writer (&seen, reading);

  struct recording *recording
      = reading_begin (reading, gnu_format.names[walk.writer], &walk.in);
  struct error *err = reading_count (reading, seen.arcs);
  if (err || (err = read_records (&walk)))
    return err;
  if (walk.writer == WRITER_OTHER && is_from_c_library (&seen))
    {
      recording->range_rule = RANGE_TO_ETEXT;
      recording->starts_as_glibc = recording->may_be_rewritten = true;
    }
  set_bucket (recording, file, seen.first.low);
  describe_writer (walk.writer, recording);
  return NULL;
}

/* Any version word has a zero byte, which text that starts with "gmon" does
   not.  */
static bool
has_gnu_signature (struct cursor file)
{
  return starts_with (file, "gmon", 4)
         && (file.size < SPARE_OFFSET || memchr (file.data, 0, SPARE_OFFSET));
}

const struct input_format gnu_format = {
  .names = (const char *const[]){ "gnu", "opgprof", "stackprof", "openocd",
                                  "esp-idf", NULL },
  .has_signature = has_gnu_signature,
  .read = read_gnu,
};
