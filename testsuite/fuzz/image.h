/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the targets that fill an image check afterwards.  */

#ifndef GP_GMON_TESTSUITE_FUZZ_IMAGE_H
#define GP_GMON_TESTSUITE_FUZZ_IMAGE_H

#include "convert/steps.h"
#include "fuzz.h"
#include "program/standin.h"

static void
check_code (const struct image *image)
{
  uint64_t end = 0;
  VECTOR_FOR_EACH (section, &image->sections)
    {
      REQUIRE (section->start >= end && section->end > section->start);
      end = section->end;
    }
  end = 0;
  VECTOR_FOR_EACH (function, &image->functions)
    {
      const struct section *section
          = image_section_at (image, function->start);
      REQUIRE (function->start >= end && function->end > function->start);
      REQUIRE (section && function->end <= section->end);
      end = function->end;
    }
}

static void
check_lines (const struct profile *profile, uint32_t module,
             const struct function *function)
{
  const struct line_table *table = profile_line_table (profile, module);
  struct line_walk walk = line_table_walk (table, function);
  while (line_walk_next (&walk))
    {
      const struct line_row *row
          = line_chain_shown (table, walk.lines, walk.chain);
      REQUIRE (walk.next > walk.address && walk.next <= walk.end);
      REQUIRE (row == profile_line_at (profile, module, walk.address));
      REQUIRE (!row || (row->line && row->file < table->files.count));
    }
}

/* Check the promises of model/image.h, and write a stand-in.  */
static void
check_module (const struct profile *profile, uint32_t module)
{
  const struct image *image = profile->modules.items[module];
  const struct line_table *table = profile_line_table (profile, module);
  CLEANUP (standin_deinit) struct standin standin = { 0 };
  check_code (image);
  AUTO_VECTOR span_list spans = { 0 };
  if (table && table->is_trimmed)
    profile_used_spans (profile, module, &spans);
  else
    image_list_spans (image, &spans);
  VECTOR_FOR_EACH (function, &image->functions)
    if (table)
      check_lines (profile, module, function);
  error_free (standin_init (&standin, image, &spans, table, true));
}

/* Check IMAGE with its lines, and its inlined functions.  */
static void
check_with_detail (struct image *image, enum line_detail detail)
{
  CLEANUP (profile_deinit) struct profile profile = { 0 };
  VECTOR_PUSH (&profile.modules, image);
  VECTOR_FOR_EACH (function, &image->functions)
    profile_add_sample (
        &profile,
        (struct frame){ .address = function->start / 2 + function->end / 2 },
        1, METRIC_TIME, 1);
  CLEANUP (text_list_deinit) text_list warnings = { 0 };
  error_free (profile_lines_add (detail, &profile, &warnings));
  for (uint32_t module = 0; module < profile.modules.count; module++)
    check_module (&profile, module);
  VECTOR_FOR_EACH (leaf, &profile.leaves.frames)
    REQUIRE (!leaf->module
             || image_function_at (profile.modules.items[leaf->module],
                                   leaf->address));
}

static void
check_image (struct image *image)
{
  check_with_detail (image, DETAIL_LINES);
  check_with_detail (image, DETAIL_FRAMES);
}

#endif
