/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Whole files, read and written with every call checked.  */

#ifndef GP_GMON_BASE_FILE_H
#define GP_GMON_BASE_FILE_H

#include <sys/stat.h>

#include "base/bytebuf.h"
#include "base/error.h"
#include "base/vector.h"

/* Read exactly SIZE bytes at OFFSET.  On failure errno says why.  */
bool file_read_at (int fd, uint64_t offset, void *buffer, size_t size);

/* Fail, naming PATH, if the open file FD is no longer as BEFORE says.  */
struct error *file_check_unchanged (int fd, const char *path,
                                    const struct stat *before);

/* Create NAME in the directory DIR, for writing.  Return -1 on failure.  */
int file_open_new (int dir, const char *name);

/* Write CONTENT to FD, which is the open file NAME.  */
struct error *file_write (int fd, const char *name,
                          const struct bytebuf *content);

/* Write CONTENT to FD, which is -1 if NAME could not be opened, and close it.
 */
struct error *file_write_and_close (int fd, const char *name,
                                    const struct bytebuf *content);

/* Create NAME in the directory DIR, with CONTENT.  */
struct error *file_create (int dir, const char *name,
                           const struct bytebuf *content);

/* SIZE bytes at DATA or, if that is NULL, at OFFSET in another file.  */
struct file_part
{
  unsigned char *data;
  uint64_t offset, size;
};

typedef VECTOR (struct file_part) file_part_list;

/* Take from the mode of READERS those who cannot read the file OTHER.  */
void file_restrict_readers (struct stat *readers, const struct stat *other);

/* Make the open file FD unreadable to those who cannot read the file that
   ORIGINAL describes.  On failure errno says why.  */
bool file_limit_access (int fd, const struct stat *original);

/* Create NAME in DIR from PARTS, which may copy from the open file SOURCE.
   Nobody else can read it who could not read the file that ORIGINAL
   describes.  */
struct error *file_create_from (int dir, const char *name,
                                const file_part_list *parts, int source,
                                const struct stat *original);

/* Likewise from CONTENT.  ORIGINAL may be NULL, for no limit.  */
struct error *file_create_private (int dir, const char *name,
                                   const struct bytebuf *content,
                                   const struct stat *original);

static inline bool
file_is_same (const struct stat *a, const struct stat *b)
{
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

#endif
