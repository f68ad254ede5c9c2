/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Paths and folders.  The caller frees each string that is returned.  */

#ifndef GP_GMON_BASE_PATH_H
#define GP_GMON_BASE_PATH_H

#include <fcntl.h>
#include <stdbool.h>

/* The folder that holds PATH; "." if it names none.  */
char *path_folder (const char *path);

/* PATH with its folder made absolute and free of links.  Its last part is
   kept, and need not exist.  */
char *path_real_place (const char *path);

/* Whether PATH starts with FOLDER and a slash.  */
bool path_is_inside (const char *path, const char *folder);

/* Whether FOLDER has a file or a folder of that NAME.  */
bool folder_has (const char *folder, const char *name);

/* What becomes of a ".." in a path.  */
enum dot_dot
{
  DOT_DOT_KEPT,    /* What it leads to depends on symbolic links.  */
  DOT_DOT_MASKED,  /* It becomes "__".  */
  DOT_DOT_BY_NAME, /* It takes back the part before it.  */
  DOT_DOT_ON_DISK  /* Likewise, after following the links up to there.  */
};

/* PATH without empty parts or ".".  NULL if nothing is left, or if it climbs
   out of its start.  */
char *path_normalise (const char *path, enum dot_dot rule);

/* Create the folder PATH and any above it.  On failure errno says why.  */
bool path_make_folders (const char *path);

#endif
