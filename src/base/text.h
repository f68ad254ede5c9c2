/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Text from outside the program, and lists of strings.  */

#ifndef GP_GMON_BASE_TEXT_H
#define GP_GMON_BASE_TEXT_H

#include "base/bytebuf.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/vector.h"

/* Return a copy of BYTES that is valid UTF-8 without control characters:
   every other byte is written as \xNN.  The caller frees it.  */
char *text_printable (const char *bytes);

/* The same, but keeping the control characters that JSON can escape.  */
char *text_unicode (const char *bytes);

/* The length of the mark with which Windows editors may start UTF-8 TEXT.  */
size_t text_mark_length (const char *text);

/* Whether FILE starts with the mark of UTF-16, as PowerShell writes it.  */
bool text_is_utf16 (struct cursor file);

/* Return FILE as UTF-8 without a byte order mark.  The result may be in the
   empty buffer COPY.  */
struct cursor text_decode (struct cursor file, struct bytebuf *copy);

/* Terminate the line at *TEXT, move past it, and return it trimmed.  */
char *text_take_line (char **text);

/* A list that owns its strings.  */
typedef VECTOR (char *) text_list;

void text_list_add (text_list *list, const char *format, ...) PRINTF_LIKE (2);
void text_list_extend (text_list *list, const text_list *other);
void text_list_sort_unique (text_list *list);
bool text_list_has (const text_list *list, const char *text);
void text_list_deinit (text_list *list);

/* The caller frees the result.  */
char *text_list_join (const text_list *list, const char *separator);

/* Likewise with commas, but after TEXTS_SHOWN items only count the rest.  */
#define TEXTS_SHOWN 10
char *text_list_abridge (const text_list *list);

#endif
