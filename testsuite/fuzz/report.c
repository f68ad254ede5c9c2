/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "convert/report_image.h"

#include "image.h"
#include "reader.h"

/* Every record must lie in a function of the image that the names make.  */
static void
check_report (struct report_image *sum, struct recording *recording)
{
  report_image_add (sum, recording, &(struct stat){ 0 });
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    VECTOR_FOR_EACH (bin, &histogram->bins)
      REQUIRE (image_function_at (&sum->names.image, bin->start));
  VECTOR_FOR_EACH (arc, &recording->arcs)
    REQUIRE (image_function_at (&sum->names.image, arc->self)
             && (arc->from == ARC_FROM_OUTSIDE
                 || image_function_at (&sum->names.image, arc->from)));
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  CLEANUP (recording_list_deinit) recording_list list = { 0 };
  CLEANUP (report_image_deinit) struct report_image sum = { 0 };
  error_free (input_parse (
      data, size, &(struct input_hints){ .format = "report" }, &list));
  VECTOR_FOR_EACH (recording, &list)
    check_report (&sum, recording);
  report_image_lines (&sum);
  if (list.count)
    check_image (&sum.names.image);
  return fuzz_reader (&report_format, data, size);
}
