#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>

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
