/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/print.h"

#include <signal.h>
#include <stdarg.h>
#include <sys/ioctl.h>

#include "cli/signals.h"

enum
{
  LEAST_WIDTH = 60,
  UNKNOWN_TERMINAL_WIDTH = 80,
  FILE_WIDTH = 120
};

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

void
print_notes (const text_list *notes)
{
  fflush (stdout);
  VECTOR_FOR_EACH (note, notes)
    print_diagnostic ("note: %s", *note);
}

size_t
terminal_width (void)
{
  struct winsize size;
  const char *columns = getenv ("COLUMNS");
  size_t width = columns ? (uint16_t)strtoul (columns, NULL, 10) : 0;
  if (!width && ioctl (STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
    return FILE_WIDTH;
  width = width ? width : size.ws_col;
  return width ? max_u64 (width, LEAST_WIDTH) : UNKNOWN_TERMINAL_WIDTH;
}

size_t
print_paragraph (const char *text)
{
  size_t lines = 0;
  for (size_t width = terminal_width (); *text; lines++)
    {
      const char *blank
          = strlen (text) > width ? memrchr (text, ' ', width + 1) : NULL;
      size_t length = blank ? (size_t)(blank - text) : strlen (text);
      print_line (stdout, "%.*s", (int)length, text);
      text += length + strspn (text + length, " ");
    }
  return lines;
}

bool
print_unless_ok (struct error *err)
{
  bool ok = !err;
  AUTO_FREE char *text = err ? error_describe (err, false) : NULL;
  /* A signal leaves nothing to correct.  SIGPIPE only means that the reader
     has gone, as "head" does.  */
  if (text && signals_caught () != SIGPIPE)
    print_diagnostic ("%s", signals_caught () ? err->message : text);
  error_free (err);
  return ok;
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
  puts (json_serialize (object, JSON_C_TO_STRING_NOSLASHESCAPE));
  fflush (stdout);
  json_object_put (object);
}
