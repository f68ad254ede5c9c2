#include <sys/mman.h>

#include "base/dwarf.h"
#include "check.h"
#include "experiment/standin.h"
#include "symbols/labels.h"
#include "symbols/pe_symbols.h"
#include "symbols/symbols.h"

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

  for (int i = 0; i < 4; i++)
    text_list_add (&image->lines.files, "/src/%d.c", i);
  for (uint64_t at = CODE_START; at < CODE_END;
       at += 1 + random_below (&seed, 30))
    {
      uint32_t file = (uint32_t)random_below (&seed, 4);
      VECTOR_PUSH (&image->lines.rows,
                   (struct line_row){
                       at, file, 1 + (uint32_t)random_below (&seed, 100000) });
    }
  VECTOR_PUSH (&image->lines.rows, (struct line_row){ .address = CODE_END });
}

static void
load_bytes (const struct bytebuf *content, struct image *image)
{
  AUTO_CLOSE int fd = memfd_create ("standin", 0);
  AUTO_FREE char *path = xasprintf ("/proc/self/fd/%d", fd);
  CHECK_EQUAL (write (fd, content->data, content->size), content->size);
  CHECK_OK (symbols_load (path, NULL, image));
  CHECK_OK (symbols_load_lines (image));
}

static void
check_same_function (const struct image *a, const struct image *b,
                     uint64_t address)
{
  const struct function *wanted = image_function_at (a, address),
                        *found = image_function_at (b, address);
  const struct line_row *line = image_line_at (a, address),
                        *found_line = image_line_at (b, address);
  CHECK (found && found_line && strcmp (found->name, wanted->name) == 0);
  CHECK_EQUAL (found->start, wanted->start);
  CHECK_EQUAL (found->end, wanted->end);
  CHECK_EQUAL (found_line->line, line->line);
  CHECK (strcmp (b->lines.files.items[found_line->file],
                 a->lines.files.items[line->file])
         == 0);
}

static void
test_a_standin_reads_back_as_its_image (void)
{
  for (uint64_t seed = 0; seed < ROUNDS; seed++)
    {
      CLEANUP (image_deinit) struct image image = { 0 };
      CLEANUP (image_deinit) struct image copy = { 0 };
      CLEANUP (bytebuf_deinit) struct bytebuf out = { 0 };
      AUTO_VECTOR placement_list places = { 0 };
      unsigned kinds = seed % 3 ? ALL_KINDS : KIND_SET (FUNCTION_INFERRED);
      make_random_image (seed, &image);
      CHECK_OK (standin_build (&image, kinds, &out, &places));
      load_bytes (&out, &copy);
      for (uint64_t address = CODE_START; address < CODE_END; address++)
        {
          struct span span = image_span_at (&image, address);
          bool chosen = image_section_at (&image, address)
                        && kinds & span_kind (&span);
          CHECK_EQUAL (image_section_at (&copy, address) != NULL, chosen);
          if (chosen && span.function)
            check_same_function (&image, &copy, address);
        }
    }
}

/* An ELF file cannot number a section for each of so many runs.  */
static void
test_a_standin_of_very_many_pieces (void)
{
  enum
  {
    PIECES = 70000
  };
  CLEANUP (image_deinit) struct image image = { 0 };
  CLEANUP (image_deinit) struct image copy = { 0 };
  CLEANUP (bytebuf_deinit) struct bytebuf out = { 0 };
  AUTO_VECTOR placement_list places = { 0 };
  VECTOR_PUSH (&image.sections,
               (struct section){ 8, 8 + 2 * PIECES, NO_ADDRESS, 1 });
  for (uint64_t at = 8; at < 8 + 2 * PIECES; at += 2)
    VECTOR_PUSH (&image.functions,
                 (struct function){ at, at + 1, "f", FUNCTION_DECLARED, 0 });
  CHECK_OK (standin_build (&image, UNNAMED_CODE, &out, &places));
  load_bytes (&out, &copy);
  CHECK_EQUAL (places.count, PIECES);
  CHECK_EQUAL (places.items[1].file_offset - places.items[0].file_offset, 2);
  CHECK_EQUAL (copy.functions.count, PIECES);
  CHECK (strcmp (copy.functions.items[1].name, "<static>@0xb") == 0);
}

static void
test_freebsd_is_known_by_its_brand (void)
{
  CLEANUP (image_deinit) struct image image = { 0 };
  CLEANUP (image_deinit) struct image copy = { 0 };
  CLEANUP (bytebuf_deinit) struct bytebuf out = { 0 };
  AUTO_VECTOR placement_list places = { 0 };
  make_random_image (0, &image);
  CHECK_OK (standin_build (&image, ALL_KINDS, &out, &places));
  out.data[EI_OSABI] = ELFOSABI_FREEBSD;
  load_bytes (&out, &copy);
  CHECK_EQUAL (copy.target.system, SYSTEM_FREEBSD);
}

int
main (void)
{
  RUN (test_labels_become_functions);
  RUN (test_markers);
  RUN (test_windows_decoration);
  RUN (test_leb128);
  RUN (test_a_standin_reads_back_as_its_image);
  RUN (test_a_standin_of_very_many_pieces);
  RUN (test_freebsd_is_known_by_its_brand);
  return 0;
}
