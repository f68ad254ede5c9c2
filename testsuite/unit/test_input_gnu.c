/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The formats that start with "gmon", and files that are no profile.  */

#include "profile_files.h"

static struct file
gnu_file (unsigned layout)
{
  struct file file = file_in (layout);
  bytebuf_text (&file.out, "gmon");
  PUT (&file, "448", 1, 0, 0);
  return file;
}

static void
put_header (struct file *file, uint64_t low, uint64_t span, uint64_t size,
            uint32_t rate, const char *dimension)
{
  PUT (file, "AA44", low, low + span, size, rate);
  put_padded (file, dimension, 15);
  PUT (file, "1", 's');
}

static void
put_histogram (struct file *file, uint64_t low, uint64_t span, uint64_t size,
               size_t index, uint64_t count)
{
  PUT (file, "1", 0);
  put_header (file, low, span, size, 100, "seconds");
  put_bins (file, size, 2, index, count);
}

static void
put_arc (struct file *file, uint64_t from, uint64_t self, uint64_t count)
{
  PUT (file, "1AA4", 1, from, self, count);
}

static void
the_layout_comes_from_the_file_whatever_the_hint (void)
{
  for (unsigned layout = 0; layout < LAYOUTS; layout++)
    for (unsigned hint = 0; hint < LAYOUTS; hint++)
      {
        TEST_FILE file = gnu_file (layout);
        file.hints.target = (struct target){ EM_MIPS, file_in (hint).word,
                                             .big_endian = hint % 2 };
        put_histogram (&file, 0, 4096, 1024, 1000, 258);
        put_arc (&file, 0x120, 0x205, UINT32_MAX);
        put_arc (&file, 0x120, 0x205, 2);
        const struct recording *got = read_back (&file, "gnu");
        check_only_bin (got->histograms.items, 4000, 4004, 258);
        CHECK_EQUAL (got->arcs.count, 1);
        check_arc (got->arcs.items,
                   (struct arc){ 0x120, 0x205, 0x100000001, 2 * file.word });
        CHECK_EQUAL (got->range_rule, RANGE_TO_ETEXT);
      }
}

/* Sample as glibc's timer handler does, and look where the reader puts it.  */
static void
each_bin_holds_the_addresses_that_glibc_gave_it (void)
{
  for (uint64_t round = 0, seed = 1; round < 2000; round++)
    {
      TEST_FILE file = gnu_file (round % LAYOUTS);
      uint64_t span = 4 * (8 + random_below (&seed, 8U << (round % 15)));
      uint64_t bytes = round_up (span / 2, file.word);
      uint64_t scale = (uint64_t)((float)bytes / (float)span * 65536);
      uint64_t offset = random_below (&seed, span);
      uint64_t index = offset / 2 * scale / 65536;
      put_histogram (&file, 0x400000, span, bytes / 2, index, 1);

      const struct bin *bin
          = read_back (&file, "gnu")->histograms.items->bins.items;
      uint64_t first = bin->start - 0x400000, end = bin->end - 0x400000;
      CHECK (first <= offset && offset < end);
      CHECK_EQUAL (first / 2 * scale / 65536, index);
      CHECK_EQUAL ((end - 1) / 2 * scale / 65536, index);
      CHECK (first == 0 || (first - 1) / 2 * scale / 65536 < index);
      CHECK (end / 2 * scale / 65536 > index);
    }
}

/* For this range single precision rounds the scale up from 32768 to 32769.  */
static void
the_scale_is_exact_on_i386 (void)
{
  TEST_FILE file = gnu_file (LITTLE_32);
  put_histogram (&file, 0, 131324, 32832, 32800, 1);
  check_only_bin (read_back (&file, "gnu")->histograms.items, 131196, 131200,
                  1);
  file.hints.target.machine = EM_386;
  check_only_bin (read_back (&file, "gnu")->histograms.items, 131200, 131204,
                  1);
}

static void
glibc_is_not_taken_for_openocd (void)
{
  TEST_FILE file = gnu_file (BIG_32);
  put_histogram (&file, 0, 512 * 1024, 128 * 1024, 1, 3);
  check_only_bin (read_back (&file, "gnu")->histograms.items, 4, 8, 3);
}

static void
version_0_has_no_byte_order_and_no_blocks (void)
{
  for (unsigned layout = 0; layout < LAYOUTS; layout++)
    {
      TEST_FILE file = gnu_file (layout);
      bytebuf_patch (&file.out, 4, 0, 4);
      put_histogram (&file, 0x1000, 64, 16, 3, 7);
      check_only_bin (read_back (&file, "gnu")->histograms.items, 0x100c,
                      0x1010, 7);
      PUT (&file, "14", 2, 0);
      CHECK_FAILS (parse (&file), "is of version 0");
    }
}

static void
every_position_of_a_sample_is_found (void)
{
  for (size_t index = 0; index < 200; index++)
    {
      TEST_FILE file = gnu_file (LITTLE_64);
      uint64_t count = index % 2 ? 0x100 : 1;
      put_histogram (&file, 0, 800, 200, index, count);
      check_only_bin (read_back (&file, "gnu")->histograms.items, 4 * index,
                      4 * index + 4, count);
    }
}

static void
other_sizes_are_spread_evenly (void)
{
  TEST_FILE file = gnu_file (LITTLE_64);
  put_histogram (&file, 0x1000, 100, 3, 1, 5);
  put_histogram (&file, 0x2000, 2, 8, 7, 6);
  const struct recording *got = read_back (&file, "gnu");
  check_only_bin (&got->histograms.items[0], 0x1000 + 34, 0x1000 + 67, 5);
  check_only_bin (&got->histograms.items[1], 0x2001, 0x2002, 6);
  CHECK_EQUAL (got->range_rule, RANGE_FREE);
}

static void
openocd_bins_are_little_endian (void)
{
  TEST_FILE file = gnu_file (BIG_32);
  put_histogram (&file, 0x8000101, 4, 2, 1, 0x0300);
  put_histogram (&file, 0x9000000, 0x1000000, 131072, 2, 0x0500);
  const struct recording *got = read_back (&file, "openocd");
  check_only_bin (&got->histograms.items[0], 0x8000103, 0x8000105, 3);
  check_only_bin (&got->histograms.items[1], 0x9000100, 0x9000180, 5);
  CHECK_EQUAL (got->range_rule, RANGE_FREE);

  CHECK_EQUAL (got->warnings.count, 0);
  file.hints.format = "gnu";
  CHECK_EQUAL (recording_totals (read_back (&file, "gnu")).samples, 0x800);

  file.hints.format = NULL;
  put_histogram (&file, 0xb000000, 2, 1, 0, 0xffff);
  CHECK (
      strstr (read_back (&file, "openocd")->warnings.items[0], "in 1 bin,"));
}

static void
esp_idf_bins_have_four_bytes (void)
{
  static const uint64_t ranges[][2] = { { 0x42000020, 100 }, { 0x1002, 97 } };
  for (size_t i = 0; i < ARRAY_SIZE (ranges); i++)
    {
      TEST_FILE file = gnu_file (LITTLE_32);
      uint64_t low = ranges[i][0];
      put_histogram (&file, low, ranges[i][1], 26, 24, 9);
      put_arc (&file, low + 8, low + 50, 1);
      const struct recording *got = read_back (&file, "esp-idf");
      check_only_bin (got->histograms.items, low + 96, low + 100, 9);
      CHECK_EQUAL (got->arcs.items->bucket, 8);
      CHECK_EQUAL (got->range_rule, RANGE_FREE);
    }
}

static void
the_bucket_is_the_grid_that_the_arcs_lie_on (void)
{
  static const struct
  {
    uint64_t offset, spare, bucket;
  } cases[] = { { 32, 0, 16 }, { 8, 0, 8 },  { 4, 0, 4 },
                { 7, 0, 0 },   { 4, 99, 0 }, { 32, 99, 16 } };
  for (size_t i = 0; i < ARRAY_SIZE (cases); i++)
    {
      TEST_FILE file = gnu_file (LITTLE_64);
      bytebuf_patch (&file.out, 12, cases[i].spare, 4);
      put_histogram (&file, 0x1004, 256, 64, 0, 0);
      put_arc (&file, 0x1004 + cases[i].offset, 0x1080, 1);
      put_arc (&file, 0x1004 + 64, 0x1080, 1);
      const struct recording *recording = read_back (&file, "gnu");
      VECTOR_FOR_EACH (arc, &recording->arcs)
        CHECK_EQUAL (arc->bucket, cases[i].bucket);
    }
}

static void
a_rate_is_supplied_only_where_there_is_none (void)
{
  TEST_FILE file = gnu_file (LITTLE_32);
  static const char *const names[] = { "fifteen letters", "seconds" };
  for (unsigned i = 0; i < 2; i++)
    {
      PUT (&file, "1", 0);
      put_header (&file, 0, 16, 4, 1 - i, names[i]);
      put_bins (&file, 4, 2, 0, 120);
    }
  CHECK (recording_totals (read_back (&file, "gnu")).seconds == 0);
  file.hints.rate = 60;
  const struct recording *got = read_back (&file, "gnu");
  CHECK (recording_totals (got).seconds == 2);
  CHECK_EQUAL (got->histograms.items->rate, 1);
  CHECK (strcmp (got->histograms.items->dimension, names[0]) == 0);
}

static void
any_cut_of_gnu_records_is_an_error_or_their_start (void)
{
  for (unsigned i = 0; i < 4 * LAYOUTS; i++)
    {
      TEST_FILE file = gnu_file (i % LAYOUTS);
      bool has_histogram = i / LAYOUTS % 2, wide_count = i / LAYOUTS / 2;
      if (has_histogram)
        put_histogram (&file, 0, 64, 16, 3, 7);
      for (uint64_t arc = 1; arc <= 3; arc++)
        put_arc (&file, 16 * arc, 0x25, arc);
      PUT (&file, wide_count ? "1A" : "14", 2, 2);
      PUT (&file, "AAAA", 0x10, 5, 0x20, 6);

      const struct recording *got = read_back (&file, "gnu");
      CHECK_EQUAL (got->blocks.items[1].address, 0x20);
      CHECK_EQUAL (recording_totals (got).block_runs, 11);

      /* Half of a big-endian count is a record with no blocks.  */
      check_every_cut (&file, 4,
                       4U + has_histogram
                           + (wide_count && i % LAYOUTS == BIG_64));
    }
}

static void
damage_is_named (void)
{
  TEST_FILE file = gnu_file (LITTLE_64);
  put_histogram (&file, 0x1000, 64, 16, 3, 7);
  PUT (&file, "1", 9);
  CHECK_FAILS (parse (&file), "offset 93 has the unknown tag 9");
  file.out.size--;
  bytebuf_patch (&file.out, 29, 0x1000, 8);
  CHECK_FAILS (parse (&file), "bin 3 has samples but no address");
  bytebuf_patch (&file.out, 29, 0x10, 8);
  CHECK_FAILS (parse (&file), "runs backwards");
  bytebuf_patch (&file.out, 4, 7, 4);
  CHECK_FAILS (parse (&file), "version word is 0x7");
}

static void
too_many_records_are_refused (void)
{
  TEST_FILE file = gnu_file (LITTLE_32);
  uint64_t count = (1 << 23) + 1;
  PUT (&file, "14", 2, count);
  bytebuf_zeros (&file.out, 8 * count);
  CHECK_FAILS (parse (&file), "limit of 8388608 records");

  TEST_FILE split = gnu_file (LITTLE_32);
  for (uint64_t i = 0; i <= 1 << 18; i++)
    put_histogram (&split, 2 * i, 2, 1, 0, 0);
  CHECK_FAILS (parse (&split), "limit of 262144 histograms");
}

static struct file
ld_profile_file (unsigned layout, uint64_t arcs_in_use)
{
  struct file file = file_in (layout);
  bytebuf_text (&file.out, "gmon");
  PUT (&file, "4484", 0x1ffff, 0, 0, 0);
  put_header (&file, 0x1000, 128, 32, 100, "seconds");
  put_bins (&file, 32, 2, 5, 9);
  PUT (&file, "44", 1, arcs_in_use);
  PUT (&file, "AA4AA4AA4", 0x13, 0x20, 1, 0, 0x20, 4, 0x13, 0x20, 2);
  return file;
}

static void
ld_profile_arcs_count_from_the_range (void)
{
  for (unsigned layout = 0; layout < LAYOUTS; layout++)
    {
      TEST_FILE file = ld_profile_file (layout, 3);
      const struct recording *got = read_back (&file, "ld-profile");
      check_only_bin (got->histograms.items, 0x1014, 0x1018, 9);
      CHECK_EQUAL (got->arcs.count, 2);
      check_arc (&got->arcs.items[0], (struct arc){ 0x1013, 0x1020, 3, 1 });
      check_arc (&got->arcs.items[1],
                 (struct arc){ ARC_FROM_OUTSIDE, 0x1020, 4, 1 });
      CHECK_EQUAL (got->range_rule, RANGE_CODE_PAGES);
      CHECK_EQUAL (got->warnings.count, 0);
      check_every_cut (&file, 4, 0);
    }
}

static void
a_full_ld_profile_table_is_reported (void)
{
  TEST_FILE file = ld_profile_file (LITTLE_64, 5000);
  for (unsigned slot = 3; slot < 60; slot++)
    PUT (&file, "AA4", 0, 0x20, 1);
  const struct recording *got = read_back (&file, "ld-profile");
  CHECK_EQUAL (recording_totals (got).calls, 7 + 47);
  CHECK_EQUAL (got->warnings.count, 1);
}

static void
other_files_are_named_for_what_they_are (void)
{
  static const char *const cases[][2] = {
    { "", "is empty" },
    { "\177ELF\2\1\1", "an executable, not a profile" },
    { "MZ\220", "an executable, not a profile" },
    { "\xbf\xba\xef\xbe", "Apple's" },
    { "\xbe\xef\xba\xbe", "Apple's" },
    { "gmon.out is written at exit.\n", "not a profile" },
    { "Some text that is long enough for any header to fit.",
      "not a profile" },
  };
  for (size_t i = 0; i < 2 * ARRAY_SIZE (cases); i++)
    {
      TEST_FILE file = file_in (0);
      file.hints.format = i % 2 ? "old-bsd" : NULL;
      bytebuf_string (&file.out, cases[i / 2][0]);
      CHECK_FAILS (parse_first (&file, file.out.size - 1), cases[i / 2][1]);
    }
}

static void
a_forced_format_must_be_the_right_one (void)
{
  TEST_FILE file = ld_profile_file (LITTLE_64, 3);
  file.hints.format = "gnu";
  CHECK_FAILS (parse (&file), "'gnu'; it looks like 'ld-profile'");
  CHECK_OK (input_check_format ("mingw"));
  CHECK_FAILS (input_check_format ("elf"), "gnu, opgprof");
}

int
main (void)
{
  RUN (the_layout_comes_from_the_file_whatever_the_hint);
  RUN (each_bin_holds_the_addresses_that_glibc_gave_it);
  RUN (the_scale_is_exact_on_i386);
  RUN (glibc_is_not_taken_for_openocd);
  RUN (version_0_has_no_byte_order_and_no_blocks);
  RUN (every_position_of_a_sample_is_found);
  RUN (other_sizes_are_spread_evenly);
  RUN (openocd_bins_are_little_endian);
  RUN (esp_idf_bins_have_four_bytes);
  RUN (the_bucket_is_the_grid_that_the_arcs_lie_on);
  RUN (a_rate_is_supplied_only_where_there_is_none);
  RUN (any_cut_of_gnu_records_is_an_error_or_their_start);
  RUN (damage_is_named);
  RUN (too_many_records_are_refused);
  RUN (ld_profile_arcs_count_from_the_range);
  RUN (a_full_ld_profile_table_is_reported);
  RUN (other_files_are_named_for_what_they_are);
  RUN (a_forced_format_must_be_the_right_one);
  return 0;
}
