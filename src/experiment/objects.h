/* The object files that the viewer reads names, lines and code from, and the
   PCs by which an experiment refers to them.  The viewer uses a PC only to
   find an object and an offset in it, so objects are simply laid end to end.

   An object is a module's own file where the viewer can read that, and
   otherwise a stand-in (standin.h).  */

#ifndef GP_GMON_EXPERIMENT_OBJECTS_H
#define GP_GMON_EXPERIMENT_OBJECTS_H

#include <pthread.h>

#include "experiment/dialect.h"
#include "experiment/standin.h"

struct load_object
{
  const struct image *image;
  unsigned kinds; /* 0 for the image's own file.  */
  char *name;     /* The path by which the viewer knows it.  */
  bool is_archived;
  struct bytebuf content; /* A stand-in's bytes.  */
  placement_list places;
  uint64_t first_offset, size; /* The part of the file that holds code.  */
};

/* Objects that are made once and shared by any number of experiments and
   threads.  Set the first two fields and zero the rest.  */
struct object_cache
{
  bool archive;
  pthread_mutex_t lock;
  VECTOR (struct load_object *) objects;
};

void object_cache_deinit (struct object_cache *cache);

/* Whether the viewer is given IMAGE's own file, and not a stand-in for all of
 * it.  */
bool object_is_own_file (const struct object_cache *cache,
                         const struct image *image);

struct mapping
{
  const struct load_object *object;
  uint64_t first_pc;
};

/* One experiment's objects.  Set the first three fields and zero the rest.  */
struct address_space
{
  const struct profile *profile;
  const struct dialect *dialect;
  struct object_cache *cache;
  VECTOR (struct mapping) mappings;
  struct error *error; /* The first failure; the caller takes it.  */
};

void address_space_deinit (struct address_space *space);

/* Map the program, even if no sample is in it.  */
void address_space_add_program (struct address_space *space);

/* Return the PC for a leaf, or for a frame that stands for a call.  */
uint64_t address_space_leaf (struct address_space *space, uint32_t module,
                             uint64_t address);
uint64_t address_space_caller (struct address_space *space,
                               const struct frame *frame);

#endif
