/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Outputs are made under a temporary name beside their target and renamed
   into place, so that the target is always whole.  The temporary name is
   hidden and does not end in .er.  */

#ifndef GP_GMON_BASE_STAGING_H
#define GP_GMON_BASE_STAGING_H

#include "base/file.h"

/* The prefix of gp-gmon's hidden files.  */
#define OWN_PREFIX ".gp-gmon-"

struct staging
{
  char *path; /* NULL until there is something to remove.  */
};

/* Create an empty directory, or a file open for writing, beside TARGET.  */
struct error *staging_directory (struct staging *staging, const char *target,
                                 int *fd);
struct error *staging_file (struct staging *staging, const char *target,
                            int *fd);

/* Make CONTENT the file PATH.  READERS is as for file_create_private.  */
struct error *file_replace (const char *path, const struct bytebuf *content,
                            const struct stat *readers);

/* Each of these returns false with errno set if it fails.  */

/* Rename a directory to TARGET, unless that exists (EEXIST).  */
bool folder_rename_new (const char *path, const char *target);
bool staging_commit_new (struct staging *staging, const char *target);

/* Rename a file over TARGET.  */
bool staging_commit_over (struct staging *staging, const char *target);

/* The same, but flush the file first if that removes another.  */
bool staging_replace (struct staging *staging, const char *target);

/* Flush, and trade places with TARGET, which is then there to be discarded. */
bool staging_exchange (struct staging *staging, const char *target);

/* Remove whatever has the temporary name, without following links.  */
bool staging_discard (struct staging *staging);

#endif
