#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <zlib.h>

enum
{
  FIRST_READ_SIZE = 1 << 16,
  LARGE_FILE_SIZE = 1 << 21
};

static struct error *
inflate_error (gzFile in, const char *path)
{
  int code;
  gzerror (in, &code);
  if (code == Z_OK)
    return NULL;
  if (code == Z_ERRNO)
    return error_errno ("%s: cannot read", path);
  return error_new ("%s: the gzip data is %s at offset %lld", path,
                    code == Z_BUF_ERROR ? "cut short" : "damaged",
                    (long long)gzoffset (in));
}

static struct error *
too_large (const char *path)
{
  return error_new ("%s: larger than the limit of %zu MiB", path,
                    FILE_SIZE_LIMIT >> 20);
}

static struct error *
read_stream (gzFile in, const char *path, size_t expected,
             struct bytebuf *content)
{
  for (size_t room = max_u64 (expected + 1, FIRST_READ_SIZE);
       content->size <= FILE_SIZE_LIMIT; room *= 2)
    {
      content->capacity = min_u64 (room, FILE_SIZE_LIMIT + 1);
      unsigned char *data = realloc (content->data, content->capacity);
      if (!data)
        return error_errno ("%s: cannot read past %zu MiB", path,
                            content->size >> 20);
      content->data = data;
      content->size += gzfread (data + content->size, 1,
                                content->capacity - content->size, in);
      if (content->size < content->capacity)
        return inflate_error (in, path);
    }
  return too_large (path);
}

/* Most of an LD_PROFILE file is holes, so only its data is read.  Page faults
   cost more than the copying of a large histogram, so this asks for huge
   pages.  */
static struct error *
read_large (int fd, const char *path, size_t size, struct bytebuf *content)
{
  unsigned char *data = calloc (size, 1);
  if (!data)
    return error_errno ("%s: cannot read", path);
  *content = (struct bytebuf){ .data = data, .size = size, .capacity = size };
  size_t lead = (uintptr_t)data % (size_t)getpagesize ();
  madvise (data - lead, lead + size, MADV_HUGEPAGE);

  for (uint64_t start = 0, end; start < size; start = end)
    {
      off_t found = lseek (fd, (off_t)start, SEEK_DATA);
      if (found < 0 && errno == ENXIO)
        break;
      start = found < 0 ? start : min_u64 ((uint64_t)found, size);
      found = lseek (fd, (off_t)start, SEEK_HOLE);
      end = found > (off_t)start ? min_u64 ((uint64_t)found, size) : size;
      if (!file_read_at (fd, start, data + start, end - start))
        return error_errno ("%s: cannot read", path);
    }
  return NULL;
}

struct error *
file_read (const char *path, struct bytebuf *content, struct stat *status)
{
  int fd
      = strcmp (path, "-") == 0 ? dup (STDIN_FILENO) : open (path, O_RDONLY);
  gzFile in = fd < 0 || fstat (fd, status) != 0 ? NULL : gzdopen (fd, "rb");
  if (!in)
    {
      struct error *err = error_errno ("%s", path);
      cleanup_close (&fd);
      return err;
    }
  size_t expected = S_ISREG (status->st_mode) ? (size_t)status->st_size : 0;
  bool is_large = expected > LARGE_FILE_SIZE && lseek (fd, 0, SEEK_CUR) == 0;
  struct error *err = expected > FILE_SIZE_LIMIT ? too_large (path)
                      : is_large && gzdirect (in)
                          ? read_large (fd, path, expected, content)
                          : read_stream (in, path, expected, content);
  if (!err && S_ISREG (status->st_mode))
    err = file_check_unchanged (fd, path, status);
  gzclose (in);
  return err;
}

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

struct error *
file_check_unchanged (int fd, const char *path, const struct stat *before)
{
  struct stat now;
  if (fstat (fd, &now) != 0)
    return error_errno ("%s", path);
  if (now.st_size != before->st_size
      || now.st_mtim.tv_sec != before->st_mtim.tv_sec
      || now.st_mtim.tv_nsec != before->st_mtim.tv_nsec)
    return error_new ("%s: the file changed while it was being read", path);
  return NULL;
}

static bool
write_all (int fd, const struct bytebuf *content)
{
  for (size_t done = 0; done < content->size;)
    {
      ssize_t written = write (fd, content->data + done, content->size - done);
      if (written < 0)
        return false;
      done += (size_t)written;
    }
  return true;
}

/* Share the blocks where the file system can, or else copy inside the kernel.
   Reserving the space first spares ext4 an allocation for each block.  */
static bool
copy_all (int fd, int source, off_t size)
{
  off_t done = 0;
  if (ioctl (fd, FICLONE, source) == 0)
    return true;
  fallocate (fd, 0, 0, size);
  errno = ENODATA;
  while (done < size
         && sendfile (fd, source, &done, (size_t)(size - done)) > 0)
    continue;
  return done == size;
}

static struct error *
close_written (int fd, bool written, const char *name)
{
  struct error *err = written ? NULL : error_errno ("cannot write %s", name);
  if (fd >= 0 && close (fd) != 0 && !err)
    err = error_errno ("cannot write %s", name);
  return err;
}

struct error *
file_write_and_close (int fd, const char *name, const struct bytebuf *content)
{
  return close_written (fd, fd >= 0 && write_all (fd, content), name);
}

struct error *
file_create (int dir, const char *name, const struct bytebuf *content)
{
  return file_write_and_close (
      openat (dir, name, O_WRONLY | O_CREAT | O_EXCL, DEFFILEMODE), name,
      content);
}

/* Unless everyone may read the original, its group bits mean something else
   on a file of another group.  */
static bool
restrict_to_group (int fd, const struct stat *original)
{
  struct stat copy;
  mode_t everyone = S_IRGRP | S_IROTH;
  if ((original->st_mode & everyone) == everyone)
    return true;
  return fstat (fd, &copy) == 0
         && (copy.st_gid == original->st_gid
             || fchmod (fd, copy.st_mode & S_IRWXU) == 0);
}

struct error *
file_create_from (int dir, const char *name, const struct bytebuf *content,
                  int source, const struct stat *original)
{
  int fd = openat (dir, name, O_WRONLY | O_CREAT | O_EXCL,
                   original->st_mode & DEFFILEMODE);
  bool written = fd >= 0 && restrict_to_group (fd, original)
                 && (content ? write_all (fd, content)
                             : copy_all (fd, source, original->st_size));
  return close_written (fd, written, name);
}
