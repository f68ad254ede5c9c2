/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A growable run of bytes, and the encoder that matches struct cursor.  A
   zeroed buffer is empty and little-endian.  */

#ifndef GP_GMON_BASE_BYTEBUF_H
#define GP_GMON_BASE_BYTEBUF_H

#include <endian.h>

#include "base/error.h"
#include "base/vector.h"

struct bytebuf
{
  unsigned char *data;
  size_t size, capacity;
  bool big_endian;
};

static inline void
bytebuf_deinit (struct bytebuf *out)
{
  free (out->data);
}

/* Append SIZE unset bytes.  The result is valid until the next append.  */
static inline unsigned char *
bytebuf_extend (struct bytebuf *out, size_t size)
{
  out->data = vector_grow (out->data, &out->capacity, out->size + size, 1);
  out->size += size;
  return out->data + out->size - size;
}

static inline void
bytebuf_bytes (struct bytebuf *out, const void *bytes, size_t size)
{
  if (size)
    memcpy (bytebuf_extend (out, size), bytes, size);
}

static inline void
bytebuf_zeros (struct bytebuf *out, size_t size)
{
  memset (bytebuf_extend (out, size), 0, size);
}

/* Append TEXT without its NUL.  */
static inline void
bytebuf_text (struct bytebuf *out, const char *text)
{
  bytebuf_bytes (out, text, strlen (text));
}

void bytebuf_printf (struct bytebuf *out, const char *format, ...)
    PRINTF_LIKE (2);

/* Append VALUE in decimal, with a point before its last DECIMALS digits.
   There are at most 19 of those.  */
void bytebuf_decimal (struct bytebuf *out, uint64_t value, unsigned decimals);

/* Append TEXT with its NUL.  */
static inline void
bytebuf_string (struct bytebuf *out, const char *text)
{
  bytebuf_bytes (out, text, strlen (text) + 1);
}

/* Overwrite SIZE bytes (1 to 8) at OFFSET with the low bytes of VALUE.  */
static inline void
bytebuf_patch (struct bytebuf *out, size_t offset, uint64_t value,
               unsigned size)
{
  value
      = out->big_endian ? htobe64 (value << (64 - 8 * size)) : htole64 (value);
  memcpy (out->data + offset, &value, min_u64 (size, sizeof value));
}

static inline void
bytebuf_uint (struct bytebuf *out, uint64_t value, unsigned size)
{
  bytebuf_extend (out, size);
  bytebuf_patch (out, out->size - size, value, size);
}

#endif
