/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An image that is made of names alone, with no file or code.  It stands for a
   report's functions, ranges of functions, or inlined functions.  */

#ifndef GP_GMON_MODEL_NAME_IMAGE_H
#define GP_GMON_MODEL_NAME_IMAGE_H

#include "model/image.h"
#include "model/report.h"

/* A zeroed one has no names.  */
struct name_image
{
  struct map functions;
  struct image image;
};

void name_image_deinit (struct name_image *names);

/* Prepare for names from the file that SOURCE describes.  The first call gives
   the image its TITLE, by which gprofng compares it with others.  */
void name_image_add_source (struct name_image *names, const char *title,
                            const struct stat *source);

/* The same, for names from the files of PROGRAM.  The title is PROGRAM's base
   name and SUFFIX.  */
void name_image_add_program (struct name_image *names,
                             const struct image *program, const char *suffix);

/* Append a function of SIZE bytes, and return its address.  NAME must live as
   long as the image.  */
uint64_t name_image_append (struct name_image *names, const char *name,
                            uint64_t size);

/* Return the function with this KEY, adding one of SIZE bytes if it is new.
   Its name is the key up to the first null byte.  The result is valid until
   the next function is added.  */
const struct function *name_image_place (struct name_image *names,
                                         const char *key, size_t key_size,
                                         uint64_t size);

#endif
