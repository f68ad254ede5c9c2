/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Small profiles built in code, and what the tests of the readers ask of
   them.  */

#ifndef GP_GMON_TESTSUITE_PROFILE_FILES_H
#define GP_GMON_TESTSUITE_PROFILE_FILES_H

#include "base/bytebuf.h"
#include "check.h"
#include "input/input.h"

struct file
{
  struct bytebuf out;
  unsigned word;
  struct input_hints hints;
  recording_list list;
};

#define TEST_FILE CLEANUP (file_deinit) struct file

/* Layouts are numbered from 0 to LAYOUTS - 1.  */
enum
{
  LITTLE_32,
  BIG_32,
  LITTLE_64,
  BIG_64,
  LAYOUTS
};

static inline struct file
file_in (unsigned layout)
{
  return (struct file){ .out.big_endian = layout % 2,
                        .word = layout < LITTLE_64 ? 4 : 8 };
}

static inline void
file_deinit (struct file *file)
{
  bytebuf_deinit (&file->out);
  recording_list_deinit (&file->list);
}

/* Append the values that follow FORM, which has a digit for the size of each
   or 'A' for a word.  */
#define PUT(file, form, ...)                                                  \
  put_values (file, form, (const uint64_t[]){ __VA_ARGS__ })

static inline void
put_values (struct file *file, const char *form, const uint64_t *values)
{
  for (; *form; form++)
    bytebuf_uint (&file->out, *values++,
                  *form == 'A' ? file->word : (unsigned)(*form - '0'));
}

static inline void
put_padded (struct file *file, const char *text, size_t size)
{
  bytebuf_text (&file->out, text);
  bytebuf_zeros (&file->out, size - strlen (text));
}

/* SIZE counters of WIDTH bytes, of which the one at INDEX holds COUNT.  */
static inline void
put_bins (struct file *file, size_t size, unsigned width, size_t index,
          uint64_t count)
{
  size_t start = file->out.size;
  bytebuf_zeros (&file->out, size * width);
  bytebuf_patch (&file->out, start + index * width, count, width);
}

static inline struct error *
parse_first (struct file *file, size_t size)
{
  AUTO_FREE unsigned char *exact = xmemdup (file->out.data, size, size);
  recording_list_deinit (&file->list);
  file->list = (recording_list){ 0 };
  return input_parse (exact, size, &file->hints, &file->list);
}

static inline struct error *
parse (struct file *file)
{
  return parse_first (file, file->out.size);
}

/* The one recording of a sound file.  */
static inline const struct recording *
read_back (struct file *file, const char *format)
{
  CHECK_OK (parse (file));
  CHECK_EQUAL (file->list.count, 1);
  CHECK (strcmp (file->list.items->format, format) == 0);
  CHECK_EQUAL (file->list.items->word_size, file->word);
  CHECK_EQUAL (file->list.items->big_endian, file->out.big_endian);
  return file->list.items;
}

static inline void
check_only_bin (const struct histogram *histogram, uint64_t start,
                uint64_t end, uint64_t count)
{
  CHECK_EQUAL (histogram->bins.count, 1);
  CHECK_EQUAL (histogram->bins.items->start, start);
  CHECK_EQUAL (histogram->bins.items->end, end);
  CHECK_EQUAL (histogram->bins.items->count, count);
}

static inline void
check_arc (const struct arc *arc, struct arc expected)
{
  CHECK_EQUAL (arc->from, expected.from);
  CHECK_EQUAL (arc->self, expected.self);
  CHECK_EQUAL (arc->count, expected.count);
  CHECK_EQUAL (arc->bucket, expected.bucket);
}

/* PART is a vector whose items, if any, are the first of WHOLE's.  */
#define CHECK_PREFIX(part, whole)                                             \
  CHECK ((part).count <= (whole).count                                        \
         && (!(part).count                                                    \
             || !memcmp ((part).items, (whole).items,                         \
                         (part).count * sizeof *(part).items)))

static inline void
check_is_start_of (const struct recording *part, const struct recording *whole)
{
  CHECK (part->histograms.count <= whole->histograms.count);
  for (size_t i = 0; i < part->histograms.count; i++)
    {
      CHECK_PREFIX (part->histograms.items[i].bins,
                    whole->histograms.items[i].bins);
      CHECK_PREFIX (whole->histograms.items[i].bins,
                    part->histograms.items[i].bins);
    }
  CHECK_PREFIX (part->arcs, whole->arcs);
  CHECK_PREFIX (part->blocks, whole->blocks);
  CHECK_PREFIX (part->trace.samples, whole->trace.samples);
}

/* Cut FILE, whose records are in order, at every length.  Exactly SOUND_CUTS
   of them must give the first records, and the others an error; from the
   length KNOWN on, one that gives the offset.  */
static inline void
check_every_cut (struct file *file, size_t known, size_t sound_cuts)
{
  CHECK_OK (parse (file));
  CLEANUP (recording_list_deinit) recording_list whole = file->list;
  file->list = (recording_list){ 0 };
  size_t sound = 0;
  for (size_t size = 0; size < file->out.size; size++)
    {
      AUTO_FREE char *cause = xasprintf ("cut short at offset %zu,", size);
      struct error *err = parse_first (file, size);
      sound += !err;
      if (err)
        CHECK_FAILS (err, size < known ? "" : cause);
      else
        check_is_start_of (file->list.items, whole.items);
    }
  CHECK_EQUAL (sound, sound_cuts);
}

#endif
