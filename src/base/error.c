#include "base/error.h"

#include <errno.h>
#include <stdarg.h>

#include "base/util.h"

static struct error *
error_from (char *message, bool is_from_system)
{
  struct error *err = XNEW (struct error);
  err->message = message;
  err->is_from_system = is_from_system;
  return err;
}

struct error *
error_new (const char *format, ...)
{
  va_list args;
  va_start (args, format);
  char *message = xvasprintf (format, args);
  va_end (args);
  return error_from (message, false);
}

struct error *
error_errno (const char *format, ...)
{
  const char *cause = strerror (errno);
  va_list args;
  va_start (args, format);
  AUTO_FREE char *context = xvasprintf (format, args);
  va_end (args);
  return error_from (concat (context, ": ", cause, NULL), true);
}

struct error *
error_wrap (struct error *err, const char *format, ...)
{
  if (!err)
    return NULL;
  va_list args;
  va_start (args, format);
  AUTO_FREE char *context = xvasprintf (format, args);
  va_end (args);
  err->message = reconcat (err->message, context, ": ", err->message, NULL);
  return err;
}

struct error *
error_append (struct error *err, const char *text)
{
  if (err)
    err->message = reconcat (err->message, err->message, text, NULL);
  return err;
}

void
error_free (struct error *err)
{
  if (err)
    free (err->message);
  free (err);
}
