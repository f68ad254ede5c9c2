/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The folder archives/: the objects and sources, under the names that the
   viewer expects.  */

#ifndef GP_GMON_EXPERIMENT_ARCHIVE_H
#define GP_GMON_EXPERIMENT_ARCHIVE_H

#include "experiment/address_space.h"

#define ARCHIVE_FOLDER "archives"

/* Return the name in an archive of the file PATH.  The caller frees it.  */
char *archive_name (const char *path);

/* Whether NAME has the form of a name in an archive.  */
bool archive_is_name (const char *name);

/* Put a file in the archive of the experiment open as DIR.  For SHARED, see
   experiment_write.  */
struct error *archive_add_object (int dir, const struct mapping *mapping,
                                  int shared);
struct error *archive_add_source (int dir, const struct source_file *source,
                                  int shared);

#endif
