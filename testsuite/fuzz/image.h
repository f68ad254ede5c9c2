/* What the targets that fill an image check afterwards.  */

#ifndef GP_GMON_TESTSUITE_FUZZ_IMAGE_H
#define GP_GMON_TESTSUITE_FUZZ_IMAGE_H

#include "experiment/standin.h"
#include "fuzz.h"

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
check_lines (const struct line_table *table)
{
  VECTOR_FOR_EACH (row, &table->rows)
    {
      REQUIRE (row == table->rows.items || row->address > row[-1].address);
      REQUIRE (!row->line || row->file < table->files.count);
    }
  REQUIRE (!table->rows.count || !VECTOR_LAST (&table->rows)->line);
}

/* Check the promises of model/image.h, and write each kind of stand-in.  */
static void
check_image (const struct image *image)
{
  static const unsigned kinds[] = { ALL_KINDS, KIND_SET (FUNCTION_INFERRED),
                                    KIND_SET (FUNCTION_STUB), UNNAMED_CODE };
  check_code (image);
  check_lines (&image->lines);
  for (size_t i = 0; i < ARRAY_SIZE (kinds); i++)
    {
      CLEANUP (bytebuf_deinit) struct bytebuf out = { 0 };
      AUTO_VECTOR placement_list places = { 0 };
      error_free (standin_build (image, kinds[i], &out, &places));
    }
}

#endif
