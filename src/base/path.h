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

/* Remove each "." and doubled slash from PATH.  A ".." stays: what it leads to
   depends on symbolic links.  */
void path_simplify (char *path);

/* Create the folder PATH and any above it.  On failure errno says why.  */
bool path_make_folders (const char *path);

#endif
