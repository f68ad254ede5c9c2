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
  bool is_from_system; /* It may then not come again.  */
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

void error_free (struct error *err);

#endif
