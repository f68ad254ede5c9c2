/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Errors as values.  A function that can fail returns NULL on success and
   otherwise an error, which the caller passes on or frees.  A message is a
   lower-case phrase, normally "FILE: cause"; it may hold any bytes, so it
   goes through text_printable before it is shown.  */

#ifndef GP_GMON_BASE_ERROR_H
#define GP_GMON_BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(at) __attribute__ ((format (printf, at, (at) + 1)))
#define RETURNS_ERROR __attribute__ ((returns_nonnull, warn_unused_result))

struct error
{
  char *message;
  bool is_from_system; /* It is not in the input, and may be transient.  */
  int code;            /* Its errno, or 0.  */
  const char *advice, *batch_advice; /* See error_advise.  */
};

struct error *error_new (const char *format, ...) PRINTF_LIKE (1)
    RETURNS_ERROR;

/* Like error_new, followed by ": " and the description of errno.  */
struct error *error_errno (const char *format, ...) PRINTF_LIKE (1)
    RETURNS_ERROR;

/* Put the formatted text and ": " in front of ERR's message.  Return ERR,
   which may be NULL.  */
struct error *error_wrap (struct error *err, const char *format, ...)
    PRINTF_LIKE (2);

/* Put TEXT after ERR's message.  Return ERR, which may be NULL.  */
struct error *error_append (struct error *err, const char *text);

/* Give ERR its next step, as a constant sentence without a full stop.  A batch
   takes other options than a single conversion, so each has its own; either
   may be NULL.  The first step that is given stays, as the most specific.  An
   error of the system gets its step from its code.  Return ERR, which may be
   NULL.  */
struct error *error_advise (struct error *err, const char *advice,
                            const char *batch_advice);

/* Return ERR's message and the next step for the mode in which it is shown.
   The caller frees the result.  */
char *error_describe (const struct error *err, bool in_batch);

void error_free (struct error *err);

#endif
