/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A file that is read from start to end through libarchive, which undoes its
   compression and knows the formats of containers.  */

#ifndef GP_GMON_BASE_STREAM_H
#define GP_GMON_BASE_STREAM_H

#include <archive.h>
#include <zlib.h>

#include "base/bytebuf.h"
#include "base/error.h"

enum stream_kind
{
  STREAM_PLAIN,    /* One run of bytes, which is open for reading at once.  */
  STREAM_CONTAINER /* A tar or zip file.  */
};

struct stream
{
  const char *path;
  struct archive *archive; /* PLAIN, or the reader of a container.  */
  struct archive *plain;   /* Gives the decompressed bytes.  */
  gzFile gzip; /* libarchive does not check gzip's checksum, so zlib reads.  */
  unsigned char *block;
  int fd;
  int system_error;   /* The errno of a failed read, or 0.  */
  int64_t size_limit; /* Of a container after decompression.  */
};

/* Start reading FD, which stays the caller's, from its current offset.  PATH
   names it in errors.  STREAM must then stay where it is.  */
struct error *stream_open (struct stream *stream, int fd, const char *path,
                           enum stream_kind kind);
void stream_deinit (struct stream *stream);

/* Append up to SIZE bytes of the file, or of its current member, to OUT. Fewer
   mean its end.  What was read before a failure is there too.  */
struct error *stream_read (struct stream *stream, size_t size,
                           struct bytebuf *out);

/* After a container's last member: read on to the checksum, and report any
   failed read that libarchive has passed over.  */
struct error *stream_finish (struct stream *stream);

/* After the last member: whether a tar file stops without its end mark.  */
bool stream_lacks_end_mark (const struct stream *stream);

/* Describe the failure of the latest call into libarchive.  */
struct error *stream_error (const struct stream *stream);

/* Whether HEAD, the first bytes of a file, has the signature of a compressed
   file or, once it is decompressed, of a container.  */
bool stream_is_compressed (const struct bytebuf *head);
bool stream_is_container (const struct bytebuf *head);

#endif
