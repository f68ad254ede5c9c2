/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The BSD family, as files and inside a ktrace.  */

#include "profile_files.h"

enum
{
  LOW = 0x401000,
  BINS = 32
};

struct variant
{
  unsigned width; /* Of a counter.  */
  uint32_t rate;
  int32_t extra;
  uint64_t spare, padding;
};

static void
put_body (struct file *file, unsigned width, uint64_t padding)
{
  put_bins (file, BINS, width, 5, width > 2 ? 70000 : 100);
  for (uint64_t arc = 1; arc <= 2; arc++)
    PUT (file, "AAA", LOW + 20 * arc, LOW + 0x45, padding << 32 | arc);
}

static struct file
bsd_file (unsigned layout, struct variant variant)
{
  struct file file = file_in (layout);
  PUT (&file, "AA44448", LOW, LOW + 4 * BINS,
       2 * file.word + 24 + BINS * variant.width, 0x51879, variant.rate,
       (uint32_t)variant.extra, variant.spare);
  put_body (&file, variant.width, variant.padding);
  return file;
}

static const struct recording *
check_body (struct file *file, const char *format, unsigned width)
{
  const struct recording *got = read_back (file, format);
  check_only_bin (got->histograms.items, LOW + 20, LOW + 24,
                  width > 2 ? 70000 : 100);
  CHECK_EQUAL (got->arcs.count, 2);
  CHECK_EQUAL (got->arcs.items[1].from, LOW + 40);
  CHECK_EQUAL (got->arcs.items[1].self, LOW + 0x45);
  CHECK_EQUAL (recording_totals (got).calls, got->arcs_are_samples ? 0 : 3);
  return got;
}

static void
any_cut_of_a_bsd_file_is_an_error_or_its_start (void)
{
  for (unsigned layout = 0; layout < LAYOUTS; layout++)
    {
      TEST_FILE file = bsd_file (layout, (struct variant){ 2, .rate = 8128 });
      const struct recording *got = check_body (&file, "bsd", 2);
      CHECK_EQUAL (got->histograms.items->rate, 8128);
      CHECK_EQUAL (got->arcs.items->bucket, 4);
      CHECK_EQUAL (got->range_rule, RANGE_TO_ETEXT);
      check_every_cut (&file, 2 * file.word + 8, 2);
    }
}

static void
freebsd_counters_have_the_stated_width (void)
{
  for (unsigned i = 0; i < 8 * LAYOUTS; i++)
    {
      unsigned width = 1U << (i / LAYOUTS % 4);
      int32_t type = (int32_t)width * (i < 4 * LAYOUTS ? 8 : -8);
      TEST_FILE file = bsd_file (
          i % LAYOUTS, (struct variant){ width, 100, .extra = type });
      check_body (&file, width == 2 ? "bsd" : "freebsd", width);
      file.hints.target = (struct target){ EM_386, .system = SYSTEM_FREEBSD };
      check_body (&file, "freebsd", width);

      file.out.data[2 * file.word + 24 + (file.out.big_endian ? 0 : width - 1)]
          = 0x80;
      if (type < 0)
        CHECK_FAILS (parse (&file), "bin 0 has a negative count");
      else if (width < 8)
        CHECK_OK (parse (&file));
    }
}

static void
garbage_is_not_taken_for_a_width (void)
{
  for (uint64_t spare = 0; spare < 2; spare++)
    {
      TEST_FILE file = bsd_file (
          LITTLE_32, (struct variant){ 2, 100, 8, .spare = spare });
      check_body (&file, "bsd", 2);
      file.hints.format = "freebsd";
      check_only_bin (read_back (&file, "freebsd")->histograms.items, LOW + 20,
                      LOW + 22, 100);
    }
}

static void
pmcstat_measures_neither_time_nor_call_sites (void)
{
  TEST_FILE file = bsd_file (LITTLE_64, (struct variant){ 8, .extra = 64 });
  bytebuf_patch (&file.out, 8, LOW + 4 * BINS - 3, 8);
  const struct recording *got = check_body (&file, "pmcstat", 8);
  CHECK (!histogram_is_time (got->histograms.items));
  CHECK (got->arcs_are_samples);
  CHECK_EQUAL (got->arcs.items->bucket, 0);
  CHECK_EQUAL (got->range_rule, RANGE_FREE);
}

static void
mingw_padding_is_no_part_of_a_count (void)
{
  TEST_FILE file
      = bsd_file (LITTLE_64, (struct variant){ 2, 100, .padding = 2 });
  check_body (&file, "mingw", 2);
  file.hints.target = (struct target){ EM_X86_64, .system = SYSTEM_MINGW };
  check_body (&file, "mingw", 2);
  check_every_cut (&file, 24, 2);
  file.hints.target.system = SYSTEM_OTHER;
  CHECK_EQUAL (recording_totals (read_back (&file, "bsd")).calls, 0x400000003);

  TEST_FILE huge = bsd_file (
      LITTLE_64, (struct variant){ 2, 100, .padding = 0x3ff00000 });
  huge.hints = file.hints;
  check_body (&huge, "mingw", 2);
}

static void
psp_counters_have_32_bits (void)
{
  TEST_FILE file = bsd_file (LITTLE_32, (struct variant){ 4, .rate = 1000 });
  check_body (&file, "psp", 4);
}

static void
missing_openbsd_arcs_are_reported (void)
{
  TEST_FILE file
      = bsd_file (LITTLE_64, (struct variant){ 2, 1000, .extra = 48 });
  CHECK_EQUAL (check_body (&file, "bsd", 2)->warnings.count, 0);
  file.out.size -= 24;
  CHECK (strstr (read_back (&file, "bsd")->warnings.items[0], "1 of its 2"));
}

static void
old_files_are_found_by_their_shape (void)
{
  for (unsigned i = 0; i < LAYOUTS + 2; i++)
    {
      TEST_FILE file = file_in (i < LAYOUTS ? i : i - 2);
      size_t padding = i < LAYOUTS ? 0 : 4, size = 2 * file.word + 4 + padding;
      PUT (&file, "AA4", LOW, LOW + 4 * BINS, size + 2 * BINS);
      bytebuf_zeros (&file.out, padding);
      put_body (&file, 2, 0);
      CHECK_EQUAL (check_body (&file, "old-bsd", 2)->histograms.items->rate,
                   0);
      check_every_cut (&file, size, 2);

      bytebuf_patch (&file.out, file.word, LOW + 3 * BINS, file.word);
      CHECK_FAILS (parse (&file), "not a profile");
      file.hints.format = "old-bsd";
      if (!padding)
        check_only_bin (read_back (&file, "old-bsd")->histograms.items,
                        LOW + 15, LOW + 18, 100);
    }
}

/* Little-endian and 32-bit stands for i386.  */
static void
put_record (struct file *file, uint32_t type, uint32_t pid, const char *text)
{
  bool aligned = file->word == 8 || file->out.big_endian;
  size_t gap = aligned ? 8 - file->word : 0;
  if (type)
    PUT (file, "4", type);
  else
    put_padded (file, "KTR", 4);
  PUT (file, aligned ? "444" : "44", pid, pid, 0);
  PUT (file, "8A", 1700000000 + pid, 0);
  bytebuf_zeros (&file->out, gap);
  put_padded (file, "prog", 24);
  PUT (file, "A", text ? 20 + strlen (text) : 0);
  bytebuf_zeros (&file->out, gap);
  if (text)
    {
      put_padded (file, "_openbsd_libc_gmon", 20);
      bytebuf_text (&file->out, text);
    }
}

static void
put_step (struct file *file, uint32_t pid, size_t step)
{
  const char *texts[] = { file->word == 8 ? "gmonhdr 2000 2010 30 51879 3e8"
                                          : "gmonhdr 2000 2010 28 51879 3e8",
                          "kcount 0000 0000", "kcount 0aff 0000",
                          "rawarc 2004 200c 1b", "footer" };
  put_record (file, 9, pid, texts[step]);
}

static void
ktrace_processes_are_kept_apart (void)
{
  for (unsigned layout = 0; layout < LAYOUTS; layout++)
    {
      TEST_FILE file = file_in (layout);
      for (size_t step = 0; step < 5; step++)
        {
          put_record (&file, 0, UINT32_MAX, NULL);
          put_step (&file, 8, step);
          put_record (&file, 4, 8, "footer");
          put_step (&file, 7, step);
        }
      for (size_t step = 0; step < 5; step++)
        put_step (&file, 7, step);
      CHECK_OK (parse (&file));
      CHECK_EQUAL (file.list.count, 3);
      VECTOR_FOR_EACH (got, &file.list)
        {
          check_only_bin (got->histograms.items, 0x2008, 0x200c, 0xaff);
          check_arc (got->arcs.items, (struct arc){ 0x2004, 0x200c, 27, 4 });
          CHECK_EQUAL (got->word_size, file.word);
          CHECK_EQUAL (got->warnings.count, 0);
        }
      CHECK (strcmp (file.list.items[2].process, "prog, pid 8") == 0);
      CHECK_EQUAL (file.list.items[2].date, 1700000008);
    }
}

static void
an_incomplete_ktrace_set_is_reported (void)
{
  for (size_t missing = 0; missing < 5; missing++)
    {
      TEST_FILE file = file_in (LITTLE_64);
      put_record (&file, 0, UINT32_MAX, NULL);
      CHECK_FAILS (parse (&file), "no gmon records");
      for (size_t step = 0; step < 5; step++)
        if (step != missing)
          put_step (&file, 7, step);
        else if (step == 3)
          put_record (&file, 9, 7, "rawarc 2004 20:c 1");
      CHECK_FAILS (parse (&file), "prog, pid 7 are incomplete");
      for (size_t step = 0; step < 5; step++)
        put_step (&file, 8, step);
      CHECK (strstr (read_back (&file, "ktrace")->warnings.items[0], "pid 7"));
    }
}

static void
no_cut_of_a_ktrace_set_is_taken (void)
{
  for (unsigned layout = 0; layout < LAYOUTS; layout++)
    {
      TEST_FILE file = file_in (layout);
      put_record (&file, 0, UINT32_MAX, NULL);
      for (size_t step = 0; step < 5; step++)
        put_step (&file, 7, step);
      check_every_cut (&file, SIZE_MAX, 0);
      CHECK_FAILS (parse_first (&file, file.out.size - 1), "cut short");

      put_step (&file, 8, 0);
      file.out.size--;
      CHECK (strstr (read_back (&file, "ktrace")->warnings.items[0], "cut"));
    }
}

int
main (void)
{
  RUN (any_cut_of_a_bsd_file_is_an_error_or_its_start);
  RUN (freebsd_counters_have_the_stated_width);
  RUN (garbage_is_not_taken_for_a_width);
  RUN (pmcstat_measures_neither_time_nor_call_sites);
  RUN (mingw_padding_is_no_part_of_a_count);
  RUN (psp_counters_have_32_bits);
  RUN (missing_openbsd_arcs_are_reported);
  RUN (old_files_are_found_by_their_shape);
  RUN (ktrace_processes_are_kept_apart);
  RUN (an_incomplete_ktrace_set_is_reported);
  RUN (no_cut_of_a_ktrace_set_is_taken);
  return 0;
}
