/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The body of each reader's target: whatever the bytes and the hints, the
   result is an error or recordings that keep the model's promises.  */

#ifndef GP_GMON_TESTSUITE_FUZZ_READER_H
#define GP_GMON_TESTSUITE_FUZZ_READER_H

#include "fuzz.h"
#include "input/input.h"
#include "input/reader.h"

static void
check_histogram (const struct histogram *histogram)
{
  uint64_t start = histogram->low;
  REQUIRE (histogram->low <= histogram->high);
  REQUIRE (memchr (histogram->dimension, 0, DIMENSION_SIZE));
  VECTOR_FOR_EACH (bin, &histogram->bins)
    {
      REQUIRE (bin->count && start <= bin->start && bin->start < bin->end);
      start = bin->start;
    }
}

static void
check_trace (const struct trace *trace)
{
  AUTO_FREE uint64_t *next = XCNEWVEC (uint64_t, trace->threads.count);
  uint64_t round = 0;
  VECTOR_FOR_EACH (sample, &trace->samples)
    {
      REQUIRE (sample->thread < trace->threads.count);
      REQUIRE (sample->stack < uid_table_end (&trace->stacks));
      REQUIRE (sample->round >= max_u64 (round, next[sample->thread]));
      round = sample->round;
      next[sample->thread] = round + 1;
    }
}

static void
check_reading (struct cursor file, const struct input_hints *hints)
{
  CLEANUP (recording_list_deinit) recording_list list = { 0 };
  struct error *err = input_parse (file.data, file.size, hints, &list);
  REQUIRE (err ? list.count == 0 : list.count > 0);
  error_free (err);
  VECTOR_FOR_EACH (recording, &list)
    {
      REQUIRE (!input_check_format (recording->format));
      VECTOR_FOR_EACH (histogram, &recording->histograms)
        check_histogram (histogram);
      VECTOR_FOR_EACH (arc, &recording->arcs)
        REQUIRE (arc->count);
      check_trace (&recording->trace);
    }
}

/* Seeds are plain profiles, so the hints are drawn from their last byte and
   their size.  */
static int
fuzz_reader (const struct input_format *format, const uint8_t *data,
             size_t size)
{
  static const struct input_hints known[] = {
    { .target = { EM_X86_64, 8, false, .system = SYSTEM_FREEBSD } },
    { .target = { EM_X86_64, 8, false, .system = SYSTEM_MINGW } },
    { .target = { EM_X86_64, 8, false, .system = SYSTEM_CYGWIN }, .rate = 60 },
    { .target = { EM_386, 4, false, .system = SYSTEM_OTHER } },
    { .target = { EM_MIPS, 4, false, .system = SYSTEM_OTHER } },
    { .target = { EM_PPC, 4, true, .system = SYSTEM_OTHER }, .rate = 1 },
  };
  struct cursor file = { .data = data, .size = size };
  struct input_hints hints = { 0 };
  check_reading (file, &hints);
  if (!size || !(format->can_be_forced || format->has_signature (file)))
    return -1; /* Keep other formats out of the corpus.  */

  size_t choice = size + data[size - 1], names = 1;
  while (format->names[names])
    names++;
  hints = known[choice % ARRAY_SIZE (known)];
  hints.format = format->names[choice / ARRAY_SIZE (known) % (names + 1)];
  check_reading (file, &hints);
  return 0;
}

#endif
