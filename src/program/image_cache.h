/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The programs that a run is using, and the few that it used last.  Any thread
   may ask.  */

#ifndef GP_GMON_PROGRAM_IMAGE_CACHE_H
#define GP_GMON_PROGRAM_IMAGE_CACHE_H

#include "model/image.h"

/* Set LOCK and SHORT_NAMES, and zero the rest.  */
struct image_cache
{
  pthread_mutex_t lock;
  VECTOR (struct cached_program *) programs; /* The latest used is last.  */
  bool short_names;
};

void image_cache_deinit (struct image_cache *cache);

/* Load as symbols_load does, or repeat the earlier outcome for the same PATH
   (for SYMBOLS_PATH, if PATH is NULL).  The image belongs to CACHE, and
   lives until it is released.  */
struct error *image_cache_get (struct image_cache *cache, const char *path,
                               const char *symbols_path, struct image **image);

/* Likewise for FILE, which may be a copy of the program that is called NAME.
 */
struct error *image_cache_get_copy (struct image_cache *cache,
                                    const char *file, const char *name,
                                    struct image **image);

/* Make ERR, which may be NULL, call the copy FILE by its NAME.  Return ERR. */
struct error *error_name_copy (struct error *err, const char *file,
                               const char *name);

/* Undo one image_cache_get.  Once nobody holds IMAGE, it may be freed.  */
void image_cache_release (struct image *image);

#endif
