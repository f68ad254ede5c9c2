/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Bounded reads of integers in a given byte order and word size.  A cursor
   is sticky: after an overrun every read gives 0, so one check for each
   record is enough.  */

#ifndef GP_GMON_BASE_CURSOR_H
#define GP_GMON_BASE_CURSOR_H

#include <endian.h>

#include "base/util.h"

struct cursor
{
  const unsigned char *data;
  size_t size;
  size_t offset;
  bool big_endian;
  unsigned word_size;
  bool overrun;
};

static inline size_t
cursor_left (const struct cursor *in)
{
  return in->overrun ? 0 : in->size - in->offset;
}

/* Whether COUNT items of SIZE bytes follow.  Ask before allocating.  */
static inline bool
cursor_has_items (const struct cursor *in, uint64_t count, size_t size)
{
  return !in->overrun && count <= cursor_left (in) / size;
}

/* Step over SIZE bytes and return them, or NULL if they are not there.  */
static inline const unsigned char *
cursor_bytes (struct cursor *in, uint64_t size)
{
  if (!cursor_has_items (in, size, 1))
    {
      in->overrun = true;
      return NULL;
    }
  in->offset += size;
  return in->data + in->offset - size;
}

static inline void
cursor_seek (struct cursor *in, uint64_t offset)
{
  in->overrun |= offset > in->size;
  if (!in->overrun)
    in->offset = offset;
}

/* Read an unsigned integer of 1 to 8 bytes.  */
static inline uint64_t
cursor_uint (struct cursor *in, unsigned size)
{
  const unsigned char *bytes = cursor_bytes (in, size);
  uint64_t value = 0;
  if (!bytes)
    return 0;
  memcpy (&value, bytes, size);
  return in->big_endian ? be64toh (value) >> (64 - 8 * size) : le64toh (value);
}

static inline uint8_t
cursor_u8 (struct cursor *in)
{
  return (uint8_t)cursor_uint (in, 1);
}

static inline uint16_t
cursor_u16 (struct cursor *in)
{
  return (uint16_t)cursor_uint (in, 2);
}

static inline uint32_t
cursor_u32 (struct cursor *in)
{
  return (uint32_t)cursor_uint (in, 4);
}

static inline uint64_t
cursor_u64 (struct cursor *in)
{
  return cursor_uint (in, 8);
}

static inline uint64_t
cursor_word (struct cursor *in)
{
  return in->word_size == 8 ? cursor_u64 (in) : cursor_u32 (in);
}

/* Read a string that ends with NUL.  The result points into the data; it is
   empty after an overrun.  */
static inline const char *
cursor_string (struct cursor *in)
{
  size_t left = cursor_left (in);
  size_t length
      = left ? strnlen ((const char *)in->data + in->offset, left) : 0;
  const char *text = (const char *)cursor_bytes (in, length + 1);
  return text ? text : "";
}

static inline bool
starts_with (struct cursor in, const char *bytes, size_t size)
{
  const unsigned char *found = cursor_bytes (&in, size);
  return found && memcmp (found, bytes, size) == 0;
}

#endif
