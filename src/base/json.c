/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/json.h"

#include <inttypes.h>
#include <printbuf.h>

static json_object *
json_unicode (const char *text)
{
  AUTO_FREE char *unicode = text ? text_unicode (text) : NULL;
  return unicode ? json_object_new_string (unicode) : NULL;
}

void
json_set_text (json_object *object, const char *key, const char *text)
{
  json_object_object_add (object, key, json_unicode (text));
}

void
json_set_count (json_object *object, const char *key, uint64_t count)
{
  json_object_object_add (object, key, json_object_new_uint64 (count));
}

void
json_set_number (json_object *object, const char *key, const char *format,
                 double number)
{
  AUTO_FREE char *text = xasprintf (format, number);
  json_object_object_add (object, key,
                          json_object_new_double_s (number, text));
}

/* Many readers of JSON keep only 53 bits of a number.  */
void
json_set_address (json_object *object, const char *key, uint64_t address)
{
  AUTO_FREE char *text = xasprintf ("0x%" PRIx64, address);
  json_set_text (object, key, text);
}

void
json_set_texts (json_object *object, const char *key, const text_list *texts)
{
  json_object *array = json_object_new_array ();
  VECTOR_FOR_EACH (text, texts)
    json_object_array_add (array, json_unicode (*text));
  json_object_object_add (object, key, array);
}

json_object *
json_printable (const char *text)
{
  AUTO_FREE char *printable = text_printable (text);
  return json_object_new_string (printable);
}

json_object *
json_new_list (json_object *object, const char *key)
{
  json_object *list = json_object_new_array ();
  json_object_object_add (object, key, list);
  return list;
}

/* The parameters are those that json-c asks for.  */
static int
write_numbers (json_object *holder, struct printbuf *out, int level, int flags)
{
  (void)level, (void)flags;
  const number_list *list = json_object_get_userdata (holder);
  int status = printbuf_strappend (out, "[");
  for (size_t i = 0; status >= 0 && i < list->count; i++)
    status = sprintbuf (out, i ? ",%" PRIu64 : "%" PRIu64, list->items[i]);
  if (status < 0)
    xmalloc_failed (list->count);
  return printbuf_strappend (out, "]");
}

static void
free_numbers (json_object *holder, void *list)
{
  (void)holder;
  free (((number_list *)list)->items);
  free (list);
}

number_list *
json_new_numbers (json_object *object, const char *key)
{
  number_list *list = XCNEW (number_list);
  json_object_set_serializer (json_new_list (object, key), write_numbers, list,
                              free_numbers);
  return list;
}

const char *
json_serialize (json_object *object, int flags)
{
  const char *text = json_object_to_json_string_ext (object, flags);
  if (!text)
    xmalloc_failed (0);
  return text;
}

static unsigned char
is_special (unsigned char byte)
{
  return (byte < ' ') | (byte > '~') | (byte == '"') | (byte == '\\');
}

/* Symbols are long, and a compiler tests a block of fixed size at once.  */
bool
json_needs_escaping (const char *text)
{
  const size_t block = 16;
  const unsigned char *at = (const unsigned char *)text;
  unsigned char found = 0;
  for (size_t left = strlen (text); left >= block; left -= block, at += block)
    for (size_t i = 0; i < block; i++)
      found |= is_special (at[i]);
  while (!is_special (*at))
    at++;
  return found || *at;
}

/* Most text is plain, and an object for each would dominate a large table.  */
void
json_write_text (const char *text, struct bytebuf *out)
{
  if (text && !json_needs_escaping (text))
    {
      bytebuf_text (out, "\"");
      bytebuf_text (out, text);
      bytebuf_text (out, "\"");
      return;
    }
  AUTO_JSON json_object *string = json_unicode (text);
  bytebuf_text (out, json_serialize (string, JSON_C_TO_STRING_NOSLASHESCAPE));
}
