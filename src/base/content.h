/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The content of an input file, with any compression undone.  */

#ifndef GP_GMON_BASE_CONTENT_H
#define GP_GMON_BASE_CONTENT_H

#include <sys/stat.h>

#include "base/bytebuf.h"
#include "base/text.h"

/* The most that content_read takes, after decompression.  */
#define CONTENT_SIZE_LIMIT ((size_t)1 << 30)

/* Read PATH, or standard input for "-", into the empty buffer CONTENT.  Errors
   call it NAME.  What was read before a failure is there too.  */
struct error *content_read (const char *path, const char *name,
                            struct bytebuf *content, struct stat *status);

/* Read the first SIZE bytes of the regular file PATH, or as many as precede
   any damage.  Return false, with errno set, after an error of the system.  */
bool content_peek (const char *path, size_t size, struct bytebuf *head);

/* Append the paths in the file LIST, or in standard input for "-".  They are
   separated by null bytes if there are any, and otherwise by line ends.  */
struct error *path_list_read (const char *list, text_list *paths);

#endif
