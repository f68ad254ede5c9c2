#include "cli/print.h"

#include <inttypes.h>
#include <stdarg.h>

#include "cli/signals.h"

static const char *program_name = PACKAGE_NAME;

void
print_set_name (const char *name)
{
  program_name = name;
}

void
print_line (FILE *out, const char *format, ...)
{
  va_list args;
  va_start (args, format);
  AUTO_FREE char *line = xvasprintf (format, args);
  va_end (args);
  AUTO_FREE char *printable = text_printable (line);
  fprintf (out, "%s\n", printable);
}

void
print_diagnostic (const char *format, ...)
{
  va_list args;
  va_start (args, format);
  AUTO_FREE char *message = xvasprintf (format, args);
  va_end (args);
  print_line (stderr, "%s: %s", program_name, message);
}

bool
print_unless_ok (struct error *err)
{
  bool ok = !err;
  if (err && !signals_reader_left ())
    print_diagnostic ("%s", err->message);
  error_free (err);
  return ok;
}

static json_object *
json_text (const char *text)
{
  AUTO_FREE char *unicode = text ? text_unicode (text) : NULL;
  return unicode ? json_object_new_string (unicode) : NULL;
}

void
json_set_text (json_object *object, const char *key, const char *text)
{
  json_object_object_add (object, key, json_text (text));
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
    json_object_array_add (array, json_text (*text));
  json_object_object_add (object, key, array);
}

void
json_set_totals (json_object *object, const struct totals *totals)
{
  json_set_count (object, "samples", totals->samples);
  json_set_number (object, "seconds", "%.6f", totals->seconds);
  json_set_count (object, "calls", totals->calls);
}

/* Flushed, so that processes that share a pipe do not mix their lines.  */
void
print_json (json_object *object)
{
  puts (
      json_object_to_json_string_ext (object, JSON_C_TO_STRING_NOSLASHESCAPE));
  fflush (stdout);
  json_object_put (object);
}
