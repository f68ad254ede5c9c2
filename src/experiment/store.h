/* The folder through which the experiments of a batch share their archived
   files, by hard links.  What one run learns of a shared file is cached, so
   that the file is read once and not for each experiment.  */

#ifndef GP_GMON_EXPERIMENT_STORE_H
#define GP_GMON_EXPERIMENT_STORE_H

#include <pthread.h>

#include "base/file.h"
#include "base/map.h"
#include "model/image.h"

/* Set DIR and LOCK, and zero the rest.  */
struct store
{
  int dir;
  pthread_mutex_t lock;
  struct map known;
};

void store_deinit (struct store *store);

/* Return the place for KEY's hash, which is 0 until the caller sets it.  */
typedef _Atomic uint64_t cached_hash;
cached_hash *store_cache (struct store *store, const void *key, size_t size);

/* Return a hash of the regular file NAME in DIR, or 0 if it cannot be read. */
uint64_t store_hash_file (struct store *store, int dir, const char *name);

/* Return a hash of IMAGE's code alone, or 0 if that cannot be read.  */
uint64_t store_hash_code (struct store *store, const struct image *image);

#endif
