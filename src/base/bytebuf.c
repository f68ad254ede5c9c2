/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/bytebuf.h"

#include <stdarg.h>

void
bytebuf_printf (struct bytebuf *out, const char *format, ...)
{
  va_list args;
  va_start (args, format);
  AUTO_FREE char *text = xvasprintf (format, args);
  va_end (args);
  bytebuf_text (out, text);
}

/* A double could not hold every value exactly.  */
void
bytebuf_decimal (struct bytebuf *out, uint64_t value, unsigned decimals)
{
  char text[sizeof "18446744073709551615."], *end = text + sizeof text,
                                             *start = end;
  for (unsigned digits = 0; value || digits <= decimals; value /= 10)
    {
      *--start = (char)('0' + value % 10);
      if (++digits == decimals)
        *--start = '.';
    }
  bytebuf_bytes (out, start, (size_t)(end - start));
}
