#include "base/text.h"

#include <locale.h>
#include <stdarg.h>
#include <wchar.h>
#include <wctype.h>

#include "base/bytebuf.h"

enum
{
  LAST_CODE_POINT = 0x10fffd,
  FIRST_NONCHARACTER = 0xfffe
};

/* The length of the printable character at TEXT in this thread's locale, or
   0 if there is none.  */
static size_t
printable_length (const char *text)
{
  mbstate_t state = { 0 };
  wchar_t character;
  size_t length = mbrtowc (&character, text, MB_CUR_MAX, &state);
  if (length > MB_CUR_MAX || iswcntrl ((wint_t)character)
      || character > LAST_CODE_POINT
      || (character & 0xffff) >= FIRST_NONCHARACTER)
    return 0;
  return length;
}

static bool
is_plain_ascii (const char *text)
{
  while (*text >= ' ' && *text <= '~')
    text++;
  return *text == '\0';
}

char *
text_printable (const char *bytes)
{
  /* Loading a locale costs as much as a small conversion's whole output.  */
  if (is_plain_ascii (bytes))
    return xstrdup (bytes);

  locale_t utf8 = newlocale (LC_CTYPE_MASK, "C.UTF-8", NULL);
  locale_t previous = uselocale (utf8);
  struct bytebuf out = { 0 };
  while (*bytes)
    {
      size_t length = printable_length (bytes);
      char escape[sizeof "\\xff"];
      snprintf (escape, sizeof escape, "\\x%02x", (unsigned char)*bytes);
      bytebuf_bytes (&out, length ? bytes : escape,
                     length ? length : strlen (escape));
      bytes += length ? length : 1;
    }
  bytebuf_string (&out, "");
  uselocale (previous);
  if (utf8)
    freelocale (utf8);
  return (char *)out.data;
}

void
text_list_add (text_list *list, const char *format, ...)
{
  va_list args;
  va_start (args, format);
  VECTOR_PUSH (list, xvasprintf (format, args));
  va_end (args);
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
