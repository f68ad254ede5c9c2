/* SPDX-License-Identifier: GPL-3.0-or-later */
/* From a profile through the fit, the graph and the stacks to every writer, in
   memory.  The input also serves as the program's code.  */

#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>

#include "convert/convert.h"
#include "experiment/data_files.h"
#include "fuzz.h"
#include "match/match.h"
#include "program/program.h"
#include "report/export/export.h"

enum
{
  CODE_START = 0x1000,
  CODE_SIZE = 0x100
};

static void
add_functions (struct image *image)
{
  static const struct function functions[] = {
    { 0x1000, 0x1010, "puts@plt", .kind = FUNCTION_STUB },
    { 0x1010, 0x1020, "main", .kind = FUNCTION_DECLARED },
    { 0x1020, 0x103a, "_Z4workv", .kind = FUNCTION_DECLARED },
    { 0x103a, 0x1040, "_Z4workv.cold", .kind = FUNCTION_DECLARED },
    { 0x1040, 0x1049, "leaf", .kind = FUNCTION_DECLARED },
    { 0x1050, 0x1060, "leaf.part.0", .kind = FUNCTION_DECLARED },
    { 0x1060, 0x1061, "mcount", .kind = FUNCTION_DECLARED },
    { 0x1061, 0x1080, "label; <&\n", .kind = FUNCTION_INFERRED },
    { 0x1090, 0x10c0, "main._omp_fn.0", .kind = FUNCTION_DECLARED },
    { 0x10c0, 0x1100, "last", .kind = FUNCTION_DECLARED },
  };
  for (size_t i = 0; i < ARRAY_SIZE (functions); i++)
    VECTOR_PUSH (&image->functions, functions[i]);
}

static struct target
choose_target (size_t choice)
{
  static const uint16_t machines[]
      = { EM_X86_64, EM_386,  EM_AARCH64, EM_ARM,
          EM_RISCV,  EM_MIPS, EM_PPC64,   EM_S390 };
  size_t index = choice % ARRAY_SIZE (machines);
  return (struct target){ .machine = machines[index],
                          .word_size = index % 2 ? 4 : 8,
                          .big_endian = index > 4,
                          .system = index == 1 ? SYSTEM_MINGW : SYSTEM_OTHER };
}

static void
make_image (struct image *image, const uint8_t *data, size_t size)
{
  unsigned char code[CODE_SIZE];
  for (size_t i = 0; i < CODE_SIZE; i++)
    code[i] = data[i % size];

  image->path = xstrdup ("program");
  image->target = choose_target (size);
  image->is_elf = image->target.system == SYSTEM_OTHER;
  image->has_code = true;
  image->fd = memfd_create ("code", 0);
  image->is_open = true;
  REQUIRE (write (image->fd, code, CODE_SIZE) == CODE_SIZE);
  REQUIRE (fstat (image->fd, &image->status) == 0);
  image->landmarks = (struct landmarks){
    .entry = CODE_START, .base = 0, .startup_end = NO_ADDRESS, .etext = 0x1060
  };
  VECTOR_PUSH (&image->sections,
               (struct section){ CODE_START, CODE_START + CODE_SIZE, 0, 1 });
  add_functions (image);
}

/* Modules are not looked for: their names would lead into the file system.  */
static struct error *
add_recording (struct conversion *conversion, struct image *image,
               struct recording *recording)
{
  CLEANUP (match_deinit) struct match match = { 0 };
  match_named (&(struct programs){ .named = image },
               &(struct profile_file){ .path = "profile" }, recording, &match);
  VECTOR_FOR_EACH (module, &recording->trace.modules)
    {
      struct loaded_module loaded = { 0 };
      struct fit fit = trace_judge_module (&recording->trace, module, image,
                                           (struct bias){ 0 });
      loaded.absence = fit.objection;
      loaded.bias = fit.bias;
      loaded.image = module->is_main || !loaded.absence ? image : NULL;
      VECTOR_PUSH (&match.modules, loaded);
    }
  recording_reconcile (recording, image, &match.fit);
  return conversion_add_match (conversion, &match);
}

static void
check_conserved (const struct profile *profile, const struct totals *totals,
                 size_t roundings)
{
  double time = (double)profile_total (profile, METRIC_TIME);
  REQUIRE (profile_total (profile, METRIC_CALLS) == totals->calls);
  REQUIRE (fabs (time - totals->seconds * MICROSECONDS_PER_SECOND)
           <= (double)roundings + time / 1e12);
  VECTOR_FOR_EACH (sample, &profile->samples)
    REQUIRE (sample->value
             && sample->callers < uid_table_end (&profile->stacks));
}

static void
run_writers (const struct profile *profile)
{
  static const enum packet_kind kinds[]
      = { PACKET_FRAME, PACKET_CLOCK, PACKET_COUNTER };
  CLEANUP (address_space_deinit) struct address_space space = { 0 };
  CLEANUP (bytebuf_deinit) struct bytebuf xml = { 0 };
  REQUIRE (!address_space_init (&space, profile, true));
  REQUIRE (!map_xml_write (&space, &xml) && !log_xml_write (&space, &xml));
  for (size_t i = 0; i < ARRAY_SIZE (kinds); i++)
    REQUIRE (
        !data_file_write (&space, kinds[i], open ("/dev/null", O_WRONLY)));
  CLEANUP (table_deinit) struct table table = { 0 };
  table_init (&table, profile);
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    {
      CLEANUP (bytebuf_deinit) struct bytebuf out = { 0 };
      error_free (export_formats[i].write (&table, &out));
    }
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  static const atomic_int never;
  CLEANUP (recording_list_deinit) recording_list list = { 0 };
  struct error *err
      = input_parse (data, size, &(struct input_hints){ 0 }, &list);
  if (err)
    {
      error_free (err);
      return -1;
    }

  CLEANUP (program_deinit) struct program program = { 0 };
  program_init (&program);
  CLEANUP (context_deinit) struct context context;
  struct settings settings
      = { .archive = ARCHIVE_CODE, .per_file = data[size - 1] % 2 };
  context_init (&context, &settings, &never);
  CLEANUP (conversion_release)
  struct conversion *conversion = conversion_new (&context, NULL, NULL, 1);
  size_t roundings = 0;
  VECTOR_FOR_EACH (recording, &list)
    roundings += recording->histograms.count;
  make_image (&program.image, data, size);
  VECTOR_FOR_EACH (recording, &list)
    if (!err)
      err = add_recording (conversion, &program.image, recording);
  if (!err
      && !(err = conversion_finish (conversion, (struct output_needs){ 0 })))
    {
      struct conversion_result result = conversion_result (conversion);
      check_conserved (result.table->profile, result.totals, roundings);
      run_writers (result.table->profile);
    }
  error_free (err);
  return 0;
}
