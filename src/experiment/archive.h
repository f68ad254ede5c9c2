/* The folder archives/: the objects, under the names that the viewer expects.
 */

#ifndef GP_GMON_EXPERIMENT_ARCHIVE_H
#define GP_GMON_EXPERIMENT_ARCHIVE_H

#include "experiment/objects.h"

#define ARCHIVE_FOLDER "archives"

/* Return the name in the archive of the object PATH.  The caller frees it.  */
char *archive_name (const char *path);

/* Whether NAME has the form of such a name.  */
bool archive_is_name (const char *name);

/* Put OBJECT in the archive of the experiment open as DIR.  STORE, if not -1,
   is a directory through which experiments share one copy by hard links.  */
struct error *archive_add (int dir, const struct object *object, int store);

#endif
