/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/content.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/stream.h"

enum
{
  MAGIC_SIZE = 8,
  HUGE_PAGE_SIZE = 1 << 21,

  /* More than this is measured before it is kept, so that a small file that
     expands past the limit costs little memory.  */
  TRUSTED_SIZE = 1 << 25
};

static struct error *
too_large (const char *name)
{
  return error_new ("%s: larger than the limit of %zu MiB", name,
                    CONTENT_SIZE_LIMIT >> 20);
}

/* Fail unless what STREAM has left fits beside CONTENT, which is emptied.  */
static struct error *
measure_rest (struct stream *stream, struct bytebuf *content)
{
  struct error *err = NULL;
  for (size_t total = content->size; !err && content->size;)
    {
      content->size = 0;
      err = stream_read (stream, HUGE_PAGE_SIZE, content);
      total += content->size;
      if (!err && total > CONTENT_SIZE_LIMIT)
        err = too_large (stream->path);
    }
  content->size = 0;
  return err;
}

/* Read FD from START, which is negative if it can be read only once.  */
static struct error *
read_stream (int fd, const char *name, off_t start, struct bytebuf *content)
{
  for (bool is_trusted = start < 0;; is_trusted = true)
    {
      CLEANUP (stream_deinit) struct stream stream = { 0 };
      size_t most = is_trusted ? CONTENT_SIZE_LIMIT : TRUSTED_SIZE;
      struct error *err = stream_open (&stream, fd, name, STREAM_PLAIN);
      if (err || (err = stream_read (&stream, most + 1, content))
          || content->size <= most)
        return err;
      if (is_trusted)
        return too_large (name);
      if ((err = measure_rest (&stream, content)))
        return err;
      if (lseek (fd, start, SEEK_SET) < 0)
        return error_errno ("%s: cannot read", name);
    }
}

/* Most of an LD_PROFILE file is holes, so only its data is read.  Page faults
   cost more than the copying of a large histogram, so this asks for huge
   pages.  */
static bool
read_large (int fd, size_t size, struct bytebuf *content)
{
  unsigned char *data = calloc (size, 1);
  if (!data)
    return false;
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
        return false;
    }
  return true;
}

static bool
is_compressed (int fd)
{
  unsigned char magic[MAGIC_SIZE];
  ssize_t size = pread (fd, magic, sizeof magic, 0);
  return size < 0
         || stream_is_compressed (
             &(struct bytebuf){ .data = magic, .size = (size_t)size });
}

/* Files under /proc state no size.  */
static struct error *
read_regular (int fd, const char *name, size_t size, struct bytebuf *content)
{
  off_t start = lseek (fd, 0, SEEK_CUR);
  if (size > CONTENT_SIZE_LIMIT)
    return too_large (name);
  if (start != 0 || size == 0 || is_compressed (fd))
    return read_stream (fd, name, start, content);
  if (size > HUGE_PAGE_SIZE
          ? read_large (fd, size, content)
          : file_read_at (fd, 0, bytebuf_extend (content, size), size))
    return NULL;
  content->size = 0;
  return error_errno ("%s: cannot read", name);
}

struct error *
content_read (const char *path, const char *name, struct bytebuf *content,
              struct stat *status)
{
  AUTO_CLOSE int fd
      = strcmp (path, "-") == 0 ? dup (STDIN_FILENO) : open (path, O_RDONLY);
  if (fd < 0 || fstat (fd, status) != 0)
    return error_errno ("%s", name);
  struct error *err
      = S_ISREG (status->st_mode)
            ? read_regular (fd, name, (size_t)status->st_size, content)
            : read_stream (fd, name, -1, content);
  bytebuf_extend (content, 0); /* Even empty content has an address.  */
  return err || !S_ISREG (status->st_mode)
             ? err
             : file_check_unchanged (fd, name, status);
}

bool
content_peek (const char *path, size_t size, struct bytebuf *head)
{
  AUTO_CLOSE int fd = open (path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  ssize_t got = fd < 0 ? -1 : pread (fd, bytebuf_extend (head, size), size, 0);
  head->size = got < 0 ? 0 : (size_t)got;
  if (!stream_is_compressed (head))
    return got >= 0;

  struct stream stream;
  head->size = 0;
  struct error *err = stream_open (&stream, fd, path, STREAM_PLAIN);
  err = err ? err : stream_read (&stream, size, head);
  bool is_read = !err || !err->is_from_system;
  int cause = errno;
  error_free (err);
  stream_deinit (&stream);
  errno = cause;
  return is_read;
}

struct error *
path_list_read (const char *list, text_list *paths)
{
  CLEANUP (bytebuf_deinit) struct bytebuf content = { 0 };
  struct stat status;
  struct error *err = content_read (list, list, &content, &status);
  if (err)
    return err;
  bytebuf_string (&content, "");
  const char *path = (char *)content.data, *end = path + content.size;
  const char *ends = path + strlen (path) + 1 < end ? "" : "\r\n";
  path += text_mark_length (path);
  for (size_t length; path < end; path += length + 1)
    {
      length = strcspn (path, ends);
      if (strspn (path, " \t") < length)
        VECTOR_PUSH (paths, xmemdup (path, length, length + 1));
    }
  return NULL;
}
