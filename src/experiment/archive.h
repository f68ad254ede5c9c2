/* The folder archives/: the objects, under the names that the viewer expects.
 */

#ifndef GP_GMON_EXPERIMENT_ARCHIVE_H
#define GP_GMON_EXPERIMENT_ARCHIVE_H

#include "experiment/objects.h"

#define ARCHIVE_FOLDER "archives"

/* Whether NAME has the form of a name in an archive.  */
bool archive_is_name (const char *name);

/* Put OBJECT in the archive of the experiment open as DIR.  STORE is -1, or a
   directory through which experiments share one copy by hard links.  */
struct error *archive_add (int dir, const struct load_object *object,
                           int store);

#endif
