/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The profile of one shared library that glibc's dynamic linker keeps for
   LD_PROFILE: a histogram, and a table of arcs that is mostly unused.  */

#include "input/reader.h"

enum
{
  LD_VERSION = 0x0001ffff,
  HISTOGRAM_OFFSET = 24,
  BIN_WIDTH = 4,
  TAG_ARCS = 1,

  /* How glibc sizes the table of arcs.  */
  ARCS_PERCENT = 3,
  FEWEST_ARCS = 50,
  MOST_ARCS = 1 << 20
};

/* Set the byte order of IN, if it has the signature.  */
static bool
read_signature (struct cursor *in)
{
  if (!starts_with (*in, "gmon", 4))
    return false;
  cursor_bytes (in, 4);
  uint32_t version = cursor_u32 (in);
  in->big_endian = version != LD_VERSION;
  return version == LD_VERSION || version == __builtin_bswap32 (LD_VERSION);
}

static bool
has_ld_profile_signature (struct cursor file)
{
  return read_signature (&file);
}

/* Read the header in the word size in which it is valid.  */
static struct error *
read_header (struct cursor *in, struct histogram *header)
{
  read_signature (in);
  for (in->word_size = 4; in->word_size <= 8; in->word_size *= 2)
    {
      cursor_seek (in, HISTOGRAM_OFFSET);
      *header = histogram_read_header (in);
      if (in->overrun)
        return cut_short (in, "header", 0);
      if (strcmp (header->dimension, "seconds") == 0
          && header->size == histogram_span (header) / BIN_WIDTH)
        return NULL;
    }
  return error_new ("the file is damaged: the histogram's header at offset "
                    "%d is not one that LD_PROFILE writes",
                    HISTOGRAM_OFFSET);
}

/* Addresses count from the start of the range; a caller at 0 is outside.  */
static struct error *
read_arcs (struct cursor *in, uint64_t count, const struct histogram *header,
           struct recording *recording)
{
  for (uint64_t i = 0; i < count; i++)
    {
      size_t start = in->offset;
      uint64_t from = cursor_word (in), self = cursor_word (in);
      struct arc arc = { .from = from ? header->low + from : ARC_FROM_OUTSIDE,
                         .self = header->low + self,
                         .count = cursor_u32 (in),
                         .bucket = 1 };
      if (in->overrun)
        return cut_short (in, "arc", start);
      if (max_u64 (from, self) >= histogram_span (header))
        return error_new ("the file is damaged: the arc at offset %zu is "
                          "outside the library",
                          start);
      VECTOR_PUSH (&recording->arcs, arc);
    }
  return NULL;
}

static struct error *
read_arc_table (struct cursor *in, const struct histogram *header,
                struct reading *reading)
{
  struct recording *recording = VECTOR_LAST (&reading->recordings);
  size_t start = in->offset;
  uint32_t tag = cursor_u32 (in), wanted = cursor_u32 (in);
  if (in->overrun)
    return cut_short (in, "table of arcs", start);
  if (tag != TAG_ARCS)
    return error_new ("the file is damaged: the record at offset %zu has the "
                      "unknown tag %u",
                      start, tag);

  /* The number keeps rising when the table is full.  */
  uint64_t room = histogram_span (header) * ARCS_PERCENT / 100;
  room = min_u64 (max_u64 (room, FEWEST_ARCS), MOST_ARCS);
  if (wanted > room)
    text_list_add (&recording->warnings,
                   "The table of arcs filled up, so some calls are missing; "
                   "delete the profile and make a shorter run.");
  uint64_t count = min_u64 (wanted, room);
  struct error *err = reading_count (reading, count);
  return err ? err : read_arcs (in, count, header, recording);
}

static struct error *
read_ld_profile (struct cursor in, struct reading *reading)
{
  struct histogram header;
  struct error *err = read_header (&in, &header);
  if (err)
    return err;

  struct recording *recording = reading_begin (reading, "ld-profile", &in);
  recording->range_rule = RANGE_CODE_PAGES;
  text_list_add (&recording->notes,
                 "LD_PROFILE adds up every run that used the library, and "
                 "counts only the calls that go through a PLT.");

  size_t start = in.offset;
  struct counters counters = { .data = cursor_bytes (&in, 2 * header.size),
                               .width = 2,
                               .big_endian = in.big_endian,
                               .grid = grid_of_width (BIN_WIDTH) };
  if (!counters.data)
    return cut_short (&in, "histogram", start);
  err = histogram_add (reading, &header, &counters);
  return err ? err : read_arc_table (&in, &header, reading);
}

const struct input_format ld_profile_format = {
  .names = (const char *const[]){ "ld-profile", NULL },
  .has_signature = has_ld_profile_signature,
  .read = read_ld_profile,
};
