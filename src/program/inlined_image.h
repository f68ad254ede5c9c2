/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An image without code, whose functions are those that were inlined into a
   program.  Each has an address for each of its lines, so that a frame can
   stand for it as for any other function.  */

#ifndef GP_GMON_PROGRAM_INLINED_IMAGE_H
#define GP_GMON_PROGRAM_INLINED_IMAGE_H

#include "base/map.h"
#include "model/line_table.h"
#include "model/name_image.h"

struct inlined_image
{
  struct name_image names;
  struct line_table table;
  VECTOR (struct line_row) rows; /* In order of address.  */
  struct map lines;              /* The row for each line of each callee.  */
};

/* Fill the zeroed INLINED from all the calls in a program's TABLE, which
   must have their callees.  */
void inlined_image_init (struct inlined_image *inlined,
                         const struct line_table *table);
void inlined_image_deinit (struct inlined_image *inlined);

/* Return the address for CHAIN's row in the callee of its call.  */
uint64_t inlined_image_address (const struct inlined_image *inlined,
                                struct line_chain chain);

#endif
