/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/text.h"

#include <stdarg.h>
#include <unictype.h>
#include <unistd.h>
#include <unistr.h>

#include "base/ascii.h"

enum
{
  BYTE_ORDER_MARK = 0xfeff
};

/* The length of the printable character at TEXT, or 0 if there is none.  */
static size_t
printable_length (const char *text)
{
  const ucs4_t first_noncharacter = 0xfffe;
  ucs4_t character;
  int length = u8_strmbtouc (&character, (const uint8_t *)text);
  return length > 0 && !uc_is_cntrl (character)
                 && (character & 0xffff) < first_noncharacter
             ? (size_t)length
             : 0;
}

static bool
is_plain_ascii (const char *text)
{
  while (*text >= ' ' && *text <= '~')
    text++;
  return *text == '\0';
}

static char *
escape_bytes (const char *bytes, bool keep_controls)
{
  if (is_plain_ascii (bytes))
    return xstrdup (bytes);

  struct bytebuf out = { 0 };
  while (*bytes)
    {
      size_t length = keep_controls && (unsigned char)*bytes < ' '
                          ? 1
                          : printable_length (bytes);
      char escape[sizeof "\\xff"];
      snprintf (escape, sizeof escape, "\\x%02x", (unsigned char)*bytes);
      bytebuf_bytes (&out, length ? bytes : escape,
                     length ? length : strlen (escape));
      bytes += length ? length : 1;
    }
  bytebuf_string (&out, "");
  return (char *)out.data;
}

char *
text_printable (const char *bytes)
{
  return escape_bytes (bytes, false);
}

char *
text_unicode (const char *bytes)
{
  return escape_bytes (bytes, true);
}

size_t
text_mark_length (const char *text)
{
  static const char mark[] = "\xef\xbb\xbf";
  return has_prefix (text, mark) ? strlen (mark) : 0;
}

bool
text_is_utf16 (struct cursor file)
{
  return starts_with (file, "\xff\xfe", 2)
         || starts_with (file, "\xfe\xff", 2);
}

struct cursor
text_decode (struct cursor file, struct bytebuf *copy)
{
  if (!text_is_utf16 (file))
    {
      size_t mark = starts_with (file, "\xef\xbb\xbf", 3) ? 3 : 0;
      return (struct cursor){ .data = file.data + mark,
                              .size = file.size - mark };
    }
  size_t count = file.size / 2, size = 0;
  AUTO_FREE uint16_t *units = xmemdup (file.data, 2 * count, 2 * count);
  if (units[0] != BYTE_ORDER_MARK)
    swab (file.data, units, (ssize_t)(2 * count));
  uint8_t *text = bytebuf_extend (copy, 3 * count);
  for (size_t i = 1; i < count;)
    {
      ucs4_t character;
      i += (size_t)u16_mbtouc (&character, units + i, count - i);
      size += (size_t)u8_uctomb (text + size, character, 4);
    }
  return (struct cursor){ .data = text, .size = size };
}

void
text_list_add (text_list *list, const char *format, ...)
{
  va_list args;
  va_start (args, format);
  VECTOR_PUSH (list, xvasprintf (format, args));
  va_end (args);
}

void
text_list_extend (text_list *list, const text_list *other)
{
  VECTOR_FOR_EACH (text, other)
    VECTOR_PUSH (list, xstrdup (*text));
}

static int
compare_texts (const void *a, const void *b)
{
  return strcmp (*(char *const *)a, *(char *const *)b);
}

void
text_list_sort_unique (text_list *list)
{
  size_t kept = 0;
  if (list->count)
    qsort (list->items, list->count, sizeof *list->items, compare_texts);
  VECTOR_FOR_EACH (text, list)
    if (kept && strcmp (*text, list->items[kept - 1]) == 0)
      free (*text);
    else
      list->items[kept++] = *text;
  list->count = kept;
}

bool
text_list_has (const text_list *list, const char *text)
{
  VECTOR_FOR_EACH (item, list)
    if (strcmp (*item, text) == 0)
      return true;
  return false;
}

void
text_list_deinit (text_list *list)
{
  VECTOR_FOR_EACH (text, list)
    free (*text);
  free (list->items);
}

char *
text_list_join (const text_list *list, const char *separator)
{
  struct bytebuf out = { 0 };
  VECTOR_FOR_EACH (text, list)
    {
      bytebuf_text (&out, text == list->items ? "" : separator);
      bytebuf_text (&out, *text);
    }
  bytebuf_string (&out, "");
  return (char *)out.data;
}

char *
text_list_abridge (const text_list *list)
{
  text_list shown = { list->items, min_u64 (list->count, TEXTS_SHOWN), 0 };
  AUTO_FREE char *names = text_list_join (&shown, ", ");
  return shown.count < list->count
             ? xasprintf ("%s and %zu more", names, list->count - shown.count)
             : xstrdup (names);
}

char *
text_take_line (char **text)
{
  char *line = *text, *end = line + strcspn (line, "\r\n");
  *text = end + (has_prefix (end, "\r\n") ? 2 : *end != '\0');
  while (end > line && is_blank (end[-1]))
    end--;
  *end = '\0';
  return line + strspn (line, " \t");
}
