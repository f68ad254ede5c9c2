/* The folder archives/: the objects, under the names that the viewer expects.
 */

#ifndef GP_GMON_EXPERIMENT_ARCHIVE_H
#define GP_GMON_EXPERIMENT_ARCHIVE_H

#include "base/early_copy.h"
#include "experiment/objects.h"

#define ARCHIVE_FOLDER "archives"

/* Whether NAME has the form of a name in an archive.  */
bool archive_is_name (const char *name);

/* Where copies can be had without making them.  */
struct archive_supply
{
  int store; /* -1, or a directory through which experiments share one copy by
                hard links.  */
  struct early_copy early;
};

/* Start to copy IMAGE, if an experiment in FOLDER would archive its file.  */
void archive_prepare (struct archive_supply *supply,
                      const struct object_cache *cache,
                      const struct image *image, const char *folder);

/* Put OBJECT in the archive of the experiment open as DIR.  */
struct error *archive_add (int dir, const struct object *object,
                           struct archive_supply *supply);

#endif
