/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/stream.h"

#include <errno.h>

#define COPY_AGAIN "Copy it again from its source"

enum
{
  BLOCK_SIZE = 1 << 16,
  TAR_BLOCK_SIZE = 512
};

static const struct
{
  const char *magic;
  int (*enable) (struct archive *archive); /* NULL if zlib reads it.  */
} compressions[] = {
  { "\x1f\x8b\x08", NULL },
  { "BZh", archive_read_support_filter_bzip2 },
  { "\xfd\x37zXZ", archive_read_support_filter_xz },
  { "\x28\xb5\x2f\xfd", archive_read_support_filter_zstd },
  { "\x50\x2a\x4d\x18", archive_read_support_filter_zstd }, /* By pzstd.  */
  { "\x04\x22\x4d\x18", archive_read_support_filter_lz4 },
  { "LZIP", archive_read_support_filter_lzip },
  { "\x1f\x9d", archive_read_support_filter_compress },
};

bool
stream_is_compressed (const struct bytebuf *head)
{
  for (size_t i = 0; i < ARRAY_SIZE (compressions); i++)
    {
      size_t length = strlen (compressions[i].magic);
      if (head->size >= length
          && memcmp (head->data, compressions[i].magic, length) == 0)
        return true;
    }
  return false;
}

static struct archive *
new_reader (void)
{
  struct archive *archive = archive_read_new ();
  if (!archive)
    xmalloc_failed (BLOCK_SIZE);
  return archive;
}

/* A block of zeros is an empty tar file, and the start of much else.  */
bool
stream_is_container (const struct bytebuf *head)
{
  if (head->size == 0 || head->data[0] == '\0')
    return false;
  struct archive *archive = new_reader ();
  archive_read_support_format_tar (archive);
  archive_read_support_format_zip_streamable (archive);
  bool known = archive_read_open_memory (archive, head->data, head->size)
               == ARCHIVE_OK;
  archive_read_free (archive);
  return known;
}

static la_ssize_t
read_block (struct archive *archive, void *data, const void **block)
{
  struct stream *stream = data;
  int size = 0, code;
  /* Newer versions of zlib forget a cut when they are asked for more.  */
  gzerror (stream->gzip, &code);
  if (code == Z_OK)
    size = gzread (stream->gzip, stream->block, BLOCK_SIZE);
  gzerror (stream->gzip, &code);
  if (!stream->system_error && (code == Z_ERRNO || code == Z_MEM_ERROR))
    stream->system_error = errno;
  *block = stream->block;
  if (size > 0 || code == Z_OK)
    return size;
  archive_set_error (archive, EIO, "see zlib");
  return ARCHIVE_FATAL;
}

static bool
is_past_limit (const struct stream *stream)
{
  return archive_filter_bytes (stream->plain, 0) > stream->size_limit;
}

struct error *
stream_error (const struct stream *stream)
{
  int code = Z_OK;
  gzerror (stream->gzip, &code);
  errno = stream->system_error;
  if (archive_errno (stream->plain) == ENOMEM
      || archive_errno (stream->archive) == ENOMEM)
    errno = ENOMEM;
  if (errno)
    return error_errno ("%s: cannot read", stream->path);
  if (code != Z_OK)
    return error_advise (
        error_new ("%s: the gzip data is %s at offset %lld", stream->path,
                   code == Z_BUF_ERROR ? "cut short" : "damaged",
                   (long long)gzoffset (stream->gzip)),
        COPY_AGAIN, NULL);
  if (is_past_limit (stream))
    return error_new ("%s: it expands past the limit of %lld bytes",
                      stream->path, (long long)stream->size_limit);
  const char *text = archive_error_string (stream->plain);
  text = text ? text : archive_error_string (stream->archive);
  return error_advise (
      error_new ("%s: cannot be read: it is damaged, cut short or of "
                 "another kind (%s)",
                 stream->path, text ? text : "no cause is given"),
      COPY_AGAIN, NULL);
}

/* Without its own library for a method, libarchive would run a program.  */
static struct error *
enable_filters (const struct stream *stream)
{
  for (size_t i = 0; i < ARRAY_SIZE (compressions); i++)
    if (compressions[i].enable
        && compressions[i].enable (stream->plain) != ARCHIVE_OK)
      return error_new ("%s: libarchive was built without a library that it "
                        "needs: %s",
                        stream->path, archive_error_string (stream->plain));
  return NULL;
}

static bool
open_plain (struct stream *stream)
{
  struct archive_entry *entry;
  archive_read_support_format_raw (stream->plain);
  archive_read_support_format_empty (stream->plain);
  return archive_read_open (stream->plain, stream, NULL, read_block, NULL)
             == ARCHIVE_OK
         && archive_read_next_header (stream->plain, &entry) >= ARCHIVE_OK;
}

static la_ssize_t
read_plain_block (struct archive *archive, void *data, const void **block)
{
  const struct stream *stream = data;
  size_t size = 0;
  la_int64_t offset;
  (void)archive;
  if (is_past_limit (stream)
      || archive_read_data_block (stream->plain, block, &size, &offset) < 0)
    return ARCHIVE_FATAL;
  return (la_ssize_t)size;
}

/* libarchive's own reader would report a failed read as a damaged file.  */
static la_ssize_t
read_file_block (struct archive *archive, void *data, const void **block)
{
  struct stream *stream = data;
  (void)archive;
  *block = stream->block;
  ssize_t size = read (stream->fd, stream->block, BLOCK_SIZE);
  if (size < 0)
    stream->system_error = errno;
  return size;
}

static la_int64_t
seek_file (struct archive *archive, void *data, la_int64_t offset, int whence)
{
  const struct stream *stream = data;
  (void)archive;
  return lseek (stream->fd, offset, whence);
}

static bool
is_decompressing (const struct stream *stream)
{
  return !gzdirect (stream->gzip)
         || archive_filter_code (stream->plain, 0) != ARCHIVE_FILTER_NONE;
}

/* A reader of tar stops before the checksum of the compressed data, so the
   decompression has a reader of its own.  Otherwise libarchive gets the file
   itself, since a zip file has its table of contents at its end.  */
static bool
open_container (struct stream *stream)
{
  stream->archive = new_reader ();
  archive_read_support_format_tar (stream->archive);
  archive_read_support_format_zip (stream->archive);
  /* Tar files that were joined by cat have an end mark between them.  */
  archive_read_set_options (stream->archive, "read_concatenated_archives");
  if (is_decompressing (stream))
    return archive_read_open (stream->archive, stream, NULL, read_plain_block,
                              NULL)
           == ARCHIVE_OK;
  archive_read_set_seek_callback (stream->archive, seek_file);
  return lseek (stream->fd, 0, SEEK_SET) == 0
         && archive_read_open (stream->archive, stream, NULL, read_file_block,
                               NULL)
                == ARCHIVE_OK;
}

struct error *
stream_open (struct stream *stream, int fd, const char *path,
             enum stream_kind kind)
{
  int copy = dup (fd);
  struct archive *plain = new_reader ();
  *stream = (struct stream){ .path = path,
                             .archive = plain,
                             .plain = plain,
                             .gzip = copy < 0 ? NULL : gzdopen (copy, "rb"),
                             .block = xmalloc (BLOCK_SIZE),
                             .fd = fd,
                             .size_limit = INT64_MAX };
  struct error *err
      = stream->gzip ? enable_filters (stream) : error_errno ("%s", path);
  if (!stream->gzip)
    cleanup_close (&copy);
  if (err
      || (open_plain (stream)
          && (kind == STREAM_PLAIN || open_container (stream))))
    return err;
  return stream_error (stream);
}

void
stream_deinit (struct stream *stream)
{
  if (stream->archive != stream->plain)
    archive_read_free (stream->archive);
  archive_read_free (stream->plain);
  if (stream->gzip)
    gzclose (stream->gzip);
  free (stream->block);
}

struct error *
stream_read (struct stream *stream, size_t size, struct bytebuf *out)
{
  if (archive_format (stream->archive) == ARCHIVE_FORMAT_EMPTY)
    return NULL;
  /* A failed call does not say how much it had read, so calls are small.
     libarchive returns 0 once before a sparse member's final hole.  */
  for (int empty_reads = 0; size && empty_reads < 2;)
    {
      size_t part = min_u64 (size, out->size ? BLOCK_SIZE : TAR_BLOCK_SIZE);
      la_ssize_t got = archive_read_data (stream->archive,
                                          bytebuf_extend (out, part), part);
      out->size -= part - (size_t)(got < 0 ? 0 : got);
      if (got < 0)
        return stream_error (stream);
      empty_reads = got ? 0 : empty_reads + 1;
      size -= (size_t)got;
    }
  return NULL;
}

struct error *
stream_finish (struct stream *stream)
{
  const void *block;
  la_ssize_t size = is_decompressing (stream);
  while (size > 0)
    size = read_plain_block (stream->archive, stream, &block);
  return size < 0 || stream->system_error ? stream_error (stream) : NULL;
}

bool
stream_lacks_end_mark (const struct stream *stream)
{
  struct archive *archive = stream->archive;
  return (archive_format (archive) & ARCHIVE_FORMAT_BASE_MASK)
             == ARCHIVE_FORMAT_TAR
         && archive_filter_bytes (archive, 0)
                == archive_read_header_position (archive);
}
