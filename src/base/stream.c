#include "base/stream.h"

#include <errno.h>

enum
{
  BLOCK_SIZE = 1 << 16,
  TAR_BLOCK_SIZE = 512,

  /* tar pads its end to a few blocks.  */
  TRAILER_LIMIT = 1 << 26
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
  int size = gzread (stream->gzip, stream->block, BLOCK_SIZE), code;
  gzerror (stream->gzip, &code);
  *block = stream->block;
  if (size > 0 || code == Z_OK)
    return size;
  archive_set_error (archive, EIO, "see zlib");
  return ARCHIVE_FATAL;
}

struct error *
stream_error (const struct stream *stream)
{
  int code = Z_OK;
  const char *text = gzerror (stream->gzip, &code);
  if (code == Z_ERRNO)
    return error_new ("%s: cannot read: %s", stream->path,
                      strrchr (text, ':') + 2);
  if (code != Z_OK)
    return error_new ("%s: the gzip data is %s at offset %lld", stream->path,
                      code == Z_BUF_ERROR ? "cut short" : "damaged",
                      (long long)gzoffset (stream->gzip));
  text = archive_error_string (stream->archive);
  return error_new ("%s: cannot be read: it is damaged or cut short (%s)",
                    stream->path, text ? text : "no cause is given");
}

/* Without its own library for a method, libarchive would run a program.  */
static struct error *
enable_filters (const struct stream *stream)
{
  for (size_t i = 0; i < ARRAY_SIZE (compressions); i++)
    if (compressions[i].enable
        && compressions[i].enable (stream->archive) != ARCHIVE_OK)
      return error_new ("%s: libarchive was built without a library that it "
                        "needs: %s",
                        stream->path, archive_error_string (stream->archive));
  return NULL;
}

/* A zip file has its table of contents at its end, so libarchive must seek. */
static bool
open_container (struct stream *stream)
{
  archive_read_support_format_tar (stream->archive);
  archive_read_support_format_zip (stream->archive);
  if (!gzdirect (stream->gzip))
    return archive_read_open (stream->archive, stream, NULL, read_block, NULL)
           == ARCHIVE_OK;
  return lseek (stream->fd, 0, SEEK_SET) == 0
         && archive_read_open_fd (stream->archive, stream->fd, BLOCK_SIZE)
                == ARCHIVE_OK;
}

static bool
open_plain (struct stream *stream)
{
  struct archive_entry *entry;
  archive_read_support_format_raw (stream->archive);
  archive_read_support_format_empty (stream->archive);
  return archive_read_open (stream->archive, stream, NULL, read_block, NULL)
             == ARCHIVE_OK
         && archive_read_next_header (stream->archive, &entry) >= ARCHIVE_OK;
}

struct error *
stream_open (struct stream *stream, int fd, const char *path,
             enum stream_kind kind)
{
  int copy = dup (fd);
  *stream = (struct stream){ path, new_reader (),
                             copy < 0 ? NULL : gzdopen (copy, "rb"),
                             xmalloc (BLOCK_SIZE), fd };
  struct error *err
      = stream->gzip ? enable_filters (stream) : error_errno ("%s", path);
  if (!stream->gzip)
    cleanup_close (&copy);
  if (err || (kind == STREAM_PLAIN ? open_plain : open_container) (stream))
    return err;
  return stream_error (stream);
}

void
stream_deinit (struct stream *stream)
{
  archive_read_free (stream->archive);
  if (stream->gzip)
    gzclose (stream->gzip);
  free (stream->block);
}

struct error *
stream_read (struct stream *stream, size_t size, struct bytebuf *out)
{
  if (archive_format (stream->archive) == ARCHIVE_FORMAT_EMPTY)
    return NULL;
  /* A failed call does not say how much it had read, so calls are small.  */
  for (la_ssize_t got = 1; size && got; size -= (size_t)got)
    {
      size_t part = min_u64 (size, out->size ? BLOCK_SIZE : TAR_BLOCK_SIZE);
      got = archive_read_data (stream->archive, bytebuf_extend (out, part),
                               part);
      out->size -= part - (size_t)(got < 0 ? 0 : got);
      if (got < 0)
        return stream_error (stream);
    }
  return NULL;
}

struct error *
stream_finish (struct stream *stream)
{
  const void *block;
  la_ssize_t size = !gzdirect (stream->gzip);
  for (size_t done = 0; size > 0 && done < TRAILER_LIMIT; done += BLOCK_SIZE)
    size = read_block (stream->archive, stream, &block);
  return size < 0 ? stream_error (stream) : NULL;
}
