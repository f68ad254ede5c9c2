/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <sys/mman.h>

#include "base/leb128.h"
#include "base/sort.h"
#include "check.h"
#include "convert/steps.h"
#include "program/labels.h"
#include "program/standin.h"
#include "program/symbols.h"

enum
{
  ROUNDS = 200,
  CODE_START = 0x1000,
  SECTION_SIZE = 0x200,
  SECTION_SPACING = 0x300,
  SECTION_COUNT = 3,
  CODE_END = CODE_START + SECTION_COUNT * SECTION_SPACING
};

static void
add_sections (struct image *image)
{
  for (uint64_t start = CODE_START; start < CODE_END; start += SECTION_SPACING)
    VECTOR_PUSH (
        &image->sections,
        (struct section){ start, start + SECTION_SIZE, NO_ADDRESS, 0 });
}

static void
test_labels_become_functions (void)
{
  static const struct label given[] = {
    { 0x1000, 0x20, "longer", 0, LABEL_DECLARED },
    { 0x1000, 0x10, "zz", 0, LABEL_DECLARED },
    { 0x1000, 0x10, "ab", 0, LABEL_DECLARED },
    { 0x1000, 0, "x", 0, LABEL_GLOBAL },
    { 0x1018, 0, "inside", 0, LABEL_FUNCTION },
    { 0x1040, 0, "sizeless", 7, LABEL_LOCAL },
    { 0x1060, 0x40, "outer", 0, LABEL_DECLARED },
    { 0x1070, 0x10, "nested", 0, LABEL_DECLARED },
    { 0x11f0, UINT64_MAX, "too_long", 0, LABEL_DECLARED },
    { 0x1280, 0x10, "outside", 0, LABEL_DECLARED },
    { 0x1300, 0x20, "stub", 0, LABEL_STUB },
    { 0x1310, 0x08, "in_stub", 0, LABEL_DECLARED },
    { 0x1400, 0, "last", 0, LABEL_GLOBAL },
  };
  static const struct function wanted[] = {
    { 0x1000, 0x1020, "ab", FUNCTION_DECLARED, 0 },
    { 0x1040, 0x1060, "sizeless", FUNCTION_INFERRED, 7 },
    { 0x1060, 0x1070, "outer", FUNCTION_DECLARED, 0 },
    { 0x1070, 0x1080, "nested", FUNCTION_DECLARED, 0 },
    { 0x11f0, 0x1200, "too_long", FUNCTION_DECLARED, 0 },
    { 0x1300, 0x1320, "stub", FUNCTION_STUB, 0 },
    { 0x1400, 0x1500, "last", FUNCTION_INFERRED, 0 },
  };
  for (uint64_t seed = 0; seed < ROUNDS; seed++)
    {
      CLEANUP (image_deinit) struct image image = { 0 };
      AUTO_VECTOR label_list labels = { 0 };
      uint64_t state = seed;
      for (size_t i = 0; i < ARRAY_SIZE (given); i++)
        {
          size_t place = random_below (&state, i + 1);
          VECTOR_PUSH (&labels, given[i]);
          labels.items[i] = labels.items[place];
          labels.items[place] = given[i];
        }
      add_sections (&image);
      labels_to_functions (&labels, &image);
      CHECK_EQUAL (image.functions.count, ARRAY_SIZE (wanted));
      for (size_t i = 0; i < ARRAY_SIZE (wanted); i++)
        {
          const struct function *function = &image.functions.items[i];
          CHECK (strcmp (function->name, wanted[i].name) == 0);
          CHECK_EQUAL (function->start, wanted[i].start);
          CHECK_EQUAL (function->end, wanted[i].end);
          CHECK_EQUAL (function->kind, wanted[i].kind);
          CHECK_EQUAL (function->unit, wanted[i].unit);
        }
    }
}

static void
test_markers (void)
{
  static const char *const markers[]
      = { "$a",     "$t.1",    "$xrv64i2p1",   ".L12",    "etext", "__etext",
          "_stext", "__eprol", "__start_init", "__end__", "" };
  static const char *const names[]
      = { "text", "f.cold",         ".omp_outlined.", "_start",
          "f$x",  "__gmon_start__", "etexts" };
  for (size_t i = 0; i < ARRAY_SIZE (markers); i++)
    CHECK (label_is_marker (&(struct label){ .name = markers[i] }));
  for (size_t i = 0; i < ARRAY_SIZE (names); i++)
    CHECK (!label_is_marker (&(struct label){ .name = names[i] }));
}

static void
test_windows_decoration (void)
{
  static const char *const pairs[][2]
      = { { "_f", "f" },         { "_f@12", "f" },      { "@f@8", "f" },
          { "__Z1fi", "_Z1fi" }, { "_f@plt", "f@plt" }, { "_", "_" },
          { "f@4", "f@4" } };
  for (size_t i = 0; i < ARRAY_SIZE (pairs); i++)
    {
      AUTO_FREE char *name = xstrdup (pairs[i][0]);
      CHECK (strcmp (pe_undecorate (name), pairs[i][1]) == 0);
    }
}

static void
test_leb128 (void)
{
  CLEANUP (bytebuf_deinit) struct bytebuf out = { 0 };
  bytebuf_uleb128 (&out, 12857);
  bytebuf_sleb128 (&out, -129);
  bytebuf_sleb128 (&out, 64);
  CHECK (out.size == 6 && memcmp (out.data, "\xb9\x64\xff\x7e\xc0", 6) == 0);
  bytebuf_uleb128 (&out, UINT64_MAX);
  struct cursor in = { .data = out.data, .size = out.size };
  CHECK_EQUAL (cursor_uleb128 (&in), 12857);
  CHECK_EQUAL (cursor_leb128 (&in, true), -129);
  CHECK_EQUAL (cursor_leb128 (&in, true), 64);
  CHECK_EQUAL (cursor_uleb128 (&in), UINT64_MAX);
}

static void
make_random_image (uint64_t seed, struct image *image)
{
  AUTO_VECTOR label_list labels = { 0 };
  image->path = xstrdup ("random");
  image->target
      = (struct target){ .machine = EM_X86_64, .word_size = seed % 2 ? 4 : 8 };
  add_sections (image);
  for (uint64_t at = CODE_START; (at += random_below (&seed, 100)) < CODE_END;)
    {
      AUTO_FREE char *name = xasprintf ("%" PRIx64, at);
      uint64_t size = random_below (&seed, 60);
      VECTOR_PUSH (&labels, (struct label){
                                at, size, names_join (image, "f", name), 0,
                                size % 2 ? LABEL_DECLARED : LABEL_FUNCTION });
    }
  labels_to_functions (&labels, image);
}

static void
test_the_index_finds_the_same_spans (void)
{
  for (uint64_t seed = 0; seed < ROUNDS; seed++)
    {
      CLEANUP (image_deinit) struct image plain = { 0 };
      CLEANUP (image_deinit) struct image indexed = { 0 };
      make_random_image (seed, &plain);
      make_random_image (seed, &indexed);
      image_finish (&indexed);
      CHECK (indexed.block_ranks);
      for (uint64_t at = CODE_START - 9; at < CODE_END + 999; at++)
        {
          struct span found = image_span_at (&indexed, at),
                      wanted = image_span_at (&plain, at);
          CHECK_EQUAL (found.start, wanted.start);
          CHECK_EQUAL (found.end, wanted.end);
        }
    }
}

/* All functions share the ROWS.  Some of the code has no line.  */
static void
add_random_lines (uint64_t seed, struct line_table *table,
                  struct line_row *rows)
{
  const struct image *image = table->image;
  static char *const files[] = { "/0.c", "/1.c", "/src/2.c", "3.c" };
  uint32_t count = 0;
  for (size_t i = 0; i < ARRAY_SIZE (files); i++)
    VECTOR_PUSH (&table->files, files[i]);
  for (uint64_t at = CODE_START; at < CODE_END;
       at += 1 + random_below (&seed, 40))
    {
      uint32_t file = (uint32_t)random_below (&seed, ARRAY_SIZE (files));
      uint32_t line = (uint32_t)random_below (&seed, count % 8 ? 16 : 100000);
      rows[count] = (struct line_row){ at, file, count ? line : 1 };
      count++;
    }
  table->functions = XCNEWVEC (struct function_lines, image->functions.count);
  for (size_t i = 0; i < image->functions.count; i++)
    {
      size_t rank = rank_by_key (rows, count, sizeof *rows, 0,
                                 image->functions.items[i].end - 1);
      table->functions[i]
          = (struct function_lines){ .rows = rows,
                                     .row_count = (uint32_t)rank,
                                     .file = i % ARRAY_SIZE (files) };
    }
}

/* Read IMAGE's stand-in as COPY, with this brand of system.  */
static void
read_back (const struct image *image, const struct line_table *table,
           unsigned char brand, struct image *copy)
{
  CLEANUP (standin_deinit) struct standin standin = { 0 };
  AUTO_CLOSE int fd = memfd_create ("standin", 0);
  AUTO_FREE char *path = xasprintf ("/proc/self/fd/%d", fd);
  AUTO_VECTOR span_list spans = { 0 };
  image_list_spans (image, &spans);
  CHECK_OK (standin_init (&standin, image, &spans, table, true));
  standin.elf.parts.items[0].data[EI_OSABI] = brand;
  VECTOR_FOR_EACH (part, &standin.elf.parts)
    CHECK_EQUAL (write (fd, part->data, part->size), part->size);
  CHECK_OK (symbols_load (path, NULL, copy));
}

/* PROFILE's modules are a stand-in and its original.  */
static void
check_same_function (const struct profile *profile, uint64_t address)
{
  const struct function *found
      = image_function_at (profile->modules.items[0], address);
  const struct function *wanted
      = image_function_at (profile->modules.items[1], address);
  const struct line_row *found_line = profile_line_at (profile, 0, address);
  const struct line_row *line = profile_line_at (profile, 1, address);
  CHECK (found && found_line && strcmp (found->name, wanted->name) == 0);
  CHECK_EQUAL (found->start, wanted->start);
  CHECK_EQUAL (found->end, wanted->end);
  CHECK_EQUAL (found_line->line, line ? line->line : 1);
  CHECK (strcmp (profile_line_path (profile, 0, found_line),
                 line ? profile_line_path (profile, 1, line) : "<no line>")
         == 0);
}

static void
check_random_standin (uint64_t seed)
{
  struct line_row rows[CODE_END - CODE_START];
  CLEANUP (image_deinit) struct image image = { 0 };
  CLEANUP (program_deinit) struct program program = { 0 };
  struct image *copy = &program.image;
  program_init (&program);
  CLEANUP (profile_deinit) struct profile profile = { 0 };
  make_random_image (seed, &image);
  CLEANUP (line_table_deinit) struct line_table table = { .image = &image };
  add_random_lines (seed, &table, rows);
  read_back (&image, &table, ELFOSABI_NONE, copy);
  VECTOR_PUSH (&profile.modules, copy);
  CLEANUP (text_list_deinit) text_list warnings = { 0 };
  CHECK_OK (profile_lines_add (DETAIL_LINES, &profile, &warnings));
  CHECK_EQUAL (warnings.count, 0);
  VECTOR_PUSH (&profile.modules, &image);
  VECTOR_PUSH (&profile.lines, &table);
  for (uint64_t address = CODE_START; address < CODE_END; address++)
    {
      CHECK_EQUAL (!image_section_at (copy, address),
                   !image_section_at (&image, address));
      if (image_function_at (&image, address))
        check_same_function (&profile, address);
    }
}

static void
test_a_standin_reads_back_as_its_image (void)
{
  for (uint64_t seed = 0; seed < ROUNDS; seed++)
    check_random_standin (seed);
}

static void
test_freebsd_is_known_by_its_brand (void)
{
  CLEANUP (image_deinit) struct image image = { 0 };
  CLEANUP (image_deinit) struct image copy = { 0 };
  make_random_image (0, &image);
  read_back (&image, NULL, ELFOSABI_FREEBSD, &copy);
  CHECK_EQUAL (copy.target.system, SYSTEM_FREEBSD);
}

int
main (void)
{
  RUN (test_labels_become_functions);
  RUN (test_markers);
  RUN (test_windows_decoration);
  RUN (test_leb128);
  RUN (test_the_index_finds_the_same_spans);
  RUN (test_a_standin_reads_back_as_its_image);
  RUN (test_freebsd_is_known_by_its_brand);
  return 0;
}
