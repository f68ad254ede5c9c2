/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>

enum
{
  PIECE_SIZE = 64 << 10
};

bool
file_read_at (int fd, uint64_t offset, void *buffer, size_t size)
{
  for (size_t done = 0; done < size;)
    {
      ssize_t got = pread (fd, (char *)buffer + done, size - done,
                           (off_t)(offset + done));
      if (got == 0)
        errno = ENODATA;
      if (got <= 0)
        return false;
      done += (size_t)got;
    }
  return true;
}

static bool
is_same_version (const struct stat *a, const struct stat *b)
{
  return a->st_size == b->st_size && a->st_mtim.tv_sec == b->st_mtim.tv_sec
         && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

struct error *
file_check_unchanged (int fd, const char *path, const struct stat *before)
{
  struct stat now;
  if (fstat (fd, &now) != 0)
    return error_errno ("%s", path);
  if (!is_same_version (&now, before))
    return error_advise (
        error_new ("%s: the file changed while it was being read", path),
        "Run the command again once it is complete",
        "Run the batch again once it is complete");
  return NULL;
}

static bool
write_all (int fd, const unsigned char *data, size_t size)
{
  for (size_t done = 0; done < size;)
    {
      ssize_t written = write (fd, data + done, size - done);
      if (written < 0)
        return false;
      done += (size_t)written;
    }
  return true;
}

static bool
copy_part (int fd, int source, const struct file_part *part)
{
  unsigned char piece[PIECE_SIZE];
  for (uint64_t done = 0; done < part->size; done += sizeof piece)
    {
      size_t size = min_u64 (sizeof piece, part->size - done);
      if (!file_read_at (source, part->offset + done, piece, size)
          || !write_all (fd, piece, size))
        return false;
    }
  return true;
}

static bool
write_parts (int fd, const file_part_list *parts, int source)
{
  VECTOR_FOR_EACH (part, parts)
    if (!(part->data ? write_all (fd, part->data, part->size)
                     : copy_part (fd, source, part)))
      return false;
  return true;
}

static struct error *
close_written (int fd, bool written, const char *name)
{
  struct error *err = written ? NULL : error_errno ("cannot write %s", name);
  if (fd >= 0 && close (fd) != 0 && !err)
    err = error_errno ("cannot write %s", name);
  return err;
}

int
file_open_new (int dir, const char *name)
{
  return openat (dir, name, O_WRONLY | O_CREAT | O_EXCL, DEFFILEMODE);
}

struct error *
file_write (int fd, const char *name, const struct bytebuf *content)
{
  return write_all (fd, content->data, content->size)
             ? NULL
             : error_errno ("cannot write %s", name);
}

struct error *
file_write_and_close (int fd, const char *name, const struct bytebuf *content)
{
  return close_written (
      fd, fd >= 0 && write_all (fd, content->data, content->size), name);
}

struct error *
file_create (int dir, const char *name, const struct bytebuf *content)
{
  return file_write_and_close (file_open_new (dir, name), name, content);
}

void
file_restrict_readers (struct stat *readers, const struct stat *other)
{
  readers->st_mode &= other->st_mode | S_IRWXU;
  if (readers->st_gid != other->st_gid && !(readers->st_mode & S_IROTH))
    readers->st_mode &= S_IRWXU;
}

/* Unless everyone may read the original, its group bits mean something else
   on a file of another group.  */
bool
file_limit_access (int fd, const struct stat *original)
{
  struct stat copy;
  mode_t everyone = S_IRGRP | S_IROTH;
  if ((original->st_mode & everyone) == everyone)
    return true;
  if (fstat (fd, &copy) != 0)
    return false;
  mode_t allowed
      = S_IRWXU | (copy.st_gid == original->st_gid ? original->st_mode : 0);
  return !(copy.st_mode & ACCESSPERMS & ~allowed)
         || fchmod (fd, copy.st_mode & ACCESSPERMS & allowed) == 0;
}

struct error *
file_create_from (int dir, const char *name, const file_part_list *parts,
                  int source, const struct stat *original)
{
  int fd = openat (dir, name, O_WRONLY | O_CREAT | O_EXCL,
                   original->st_mode & DEFFILEMODE);
  bool written = fd >= 0 && file_limit_access (fd, original)
                 && write_parts (fd, parts, source);
  return close_written (fd, written, name);
}

struct error *
file_create_private (int dir, const char *name, const struct bytebuf *content,
                     const struct stat *original)
{
  struct file_part all = { .data = content->data, .size = content->size };
  return original ? file_create_from (
             dir, name, &(file_part_list){ &all, 1, 1 }, -1, original)
                  : file_create (dir, name, content);
}
