/* Loaded images, kept so that each file is loaded once in a run.  Any thread
   may ask.  */

#ifndef GP_GMON_PROGRAM_IMAGE_CACHE_H
#define GP_GMON_PROGRAM_IMAGE_CACHE_H

#include <pthread.h>

#include "base/map.h"
#include "model/image.h"

struct image_cache
{
  pthread_mutex_t lock;
  struct map entries; /* By path.  */
  bool short_names;
  atomic_long open_room; /* How many more released files may stay open.  */
};

void image_cache_deinit (struct image_cache *cache);

/* Load as symbols_load does, or repeat the earlier outcome for the same PATH
   (for SYMBOLS_PATH, if PATH is NULL).  The image belongs to CACHE, and is
   held: its file stays open.  */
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

/* Undo one image_cache_get.  Once nobody holds IMAGE, its file may be closed,
   and only its tables may be used until the next get.  */
void image_cache_release (struct image *image);

#endif
