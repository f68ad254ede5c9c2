/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "program/listing.h"

#include "image.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  CLEANUP (bytebuf_deinit) struct bytebuf text = { 0 };
  CLEANUP (program_deinit) struct program program = { 0 };
  program_init (&program);
  struct image *image = &program.image;
  image->path = xstrdup ("listing");
  image->landmarks.etext = NO_ADDRESS;
  AUTO_VECTOR label_list labels = { 0 };
  bytebuf_bytes (&text, data, size);
  struct error *err = listing_read_labels (image->path, &text, image, &labels);
  if (!err)
    {
      /* A listing agrees with itself.  */
      AUTO_VECTOR label_list own = { 0 };
      VECTOR_APPEND (&own, &labels);
      REQUIRE (!listing_check (&labels, &own));
      labels_to_functions (&labels, image);
      REQUIRE (image->functions.count);
      check_image (image);
    }
  error_free (err);
  return 0;
}
