/* SPDX-License-Identifier: GPL-3.0-or-later */
/* DWARF's integers of variable length.  */

#ifndef GP_GMON_BASE_LEB128_H
#define GP_GMON_BASE_LEB128_H

#include "base/bytebuf.h"
#include "base/cursor.h"

/* Bits past the 64th are dropped.  A signed result is in two's complement.  */
static inline uint64_t
cursor_leb128 (struct cursor *in, bool is_signed)
{
  uint64_t value = 0, shift = 0;
  uint8_t byte;
  do
    {
      byte = cursor_u8 (in);
      if (shift < 64)
        value |= (uint64_t)(byte & 0x7f) << shift;
      shift += 7;
    }
  while (byte & 0x80);
  return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift
                                                : value;
}

static inline uint64_t
cursor_uleb128 (struct cursor *in)
{
  return cursor_leb128 (in, false);
}

static inline void
bytebuf_uleb128 (struct bytebuf *out, uint64_t value)
{
  for (; value > 0x7f; value >>= 7)
    bytebuf_uint (out, value | 0x80, 1);
  bytebuf_uint (out, value, 1);
}

static inline void
bytebuf_sleb128 (struct bytebuf *out, int64_t value)
{
  for (; value < -0x40 || value >= 0x40; value >>= 7)
    bytebuf_uint (out, (uint64_t)value | 0x80, 1);
  bytebuf_uint (out, (uint64_t)value & 0x7f, 1);
}

#endif
