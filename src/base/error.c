/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>

#include "base/util.h"

static struct error *
error_from (char *message, bool is_from_system)
{
  struct error *err = XCNEW (struct error);
  err->message = message;
  err->is_from_system = is_from_system;
  return err;
}

struct error *
error_new (const char *format, ...)
{
  va_list args;
  va_start (args, format);
  struct error *err = error_from (xvasprintf (format, args), false);
  va_end (args);
  return err;
}

struct error *
error_errno (const char *format, ...)
{
  int code = errno;
  va_list args;
  va_start (args, format);
  AUTO_FREE char *context = xvasprintf (format, args);
  va_end (args);
  struct error *err
      = error_from (concat (context, ": ", strerror (code), NULL), true);
  err->code = code;
  return err;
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
  if (!err)
    return NULL;
  err->message = reconcat (err->message, err->message, text, NULL);
  return err;
}

struct error *
error_advise (struct error *err, const char *advice, const char *batch_advice)
{
  if (err && !err->is_from_system)
    {
      err->advice = err->advice ? err->advice : advice;
      err->batch_advice = err->batch_advice ? err->batch_advice : batch_advice;
    }
  return err;
}

static const char *
cure_for (int code)
{
  switch (code)
    {
    case ENOENT:
    case ENOTDIR:
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
      return "Check the path";
    case EACCES:
    case EPERM:
    case EROFS:
      return "Check the permissions";
    case ENOSPC:
    case EDQUOT:
      return "Make room on the disk";
    case EFBIG:
    case EMFILE:
      return "Raise that limit with ulimit";
    case EXDEV: /* overlayfs cannot rename a folder of a lower layer.  */
      return "Remove it";
    default:
      return "Correct that";
    }
}

char *
error_describe (const struct error *err, bool in_batch)
{
  if (err->is_from_system)
    return xasprintf ("%s. %s, and run the %s again", err->message,
                      cure_for (err->code), in_batch ? "batch" : "command");
  const char *advice = in_batch ? err->batch_advice : err->advice;
  if (!advice)
    advice = in_batch
                 ? "Replace the file or move it away, and run the batch again"
                 : "Check that you gave the right files";
  return concat (err->message, has_suffix (err->message, "?") ? " " : ". ",
                 advice, NULL);
}

void
error_free (struct error *err)
{
  if (err)
    free (err->message);
  free (err);
}
