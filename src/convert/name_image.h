/* An image that is made of names alone, with no file, code or lines.  Equal
   names have equal addresses.  */

#ifndef GP_GMON_CONVERT_NAME_IMAGE_H
#define GP_GMON_CONVERT_NAME_IMAGE_H

#include "model/image.h"
#include "model/name_table.h"

/* A zeroed one has no names.  */
struct name_image
{
  struct name_table functions;
  struct image image;
};

void name_image_deinit (struct name_image *names);

/* Prepare for names from the file that SOURCE describes.  The first call gives
   the image its TITLE, by which gprofng compares it with others.  */
void name_image_add_source (struct name_image *names, const char *title,
                            const struct stat *source);

/* Return the address of the function that KEY names, adding it if it is new.
 */
uint64_t name_image_place (struct name_image *names,
                           const struct name_key *key);

#endif
