/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The classes of <ctype.h>, safe for a plain char.  gp-gmon never sets a
   locale, so they hold only ASCII.  */

#ifndef GP_GMON_BASE_ASCII_H
#define GP_GMON_BASE_ASCII_H

#include <ctype.h>
#include <stdbool.h>

#define is_alnum(c) (isalnum ((unsigned char)(c)) != 0)
#define is_alpha(c) (isalpha ((unsigned char)(c)) != 0)
#define is_blank(c) (isblank ((unsigned char)(c)) != 0)
#define is_digit(c) (isdigit ((unsigned char)(c)) != 0)
#define is_lower(c) (islower ((unsigned char)(c)) != 0)
#define is_punct(c) (ispunct ((unsigned char)(c)) != 0)
#define is_space(c) (isspace ((unsigned char)(c)) != 0)
#define is_upper(c) (isupper ((unsigned char)(c)) != 0)
#define is_xdigit(c) (isxdigit ((unsigned char)(c)) != 0)
#define to_lower(c) ((char)tolower ((unsigned char)(c)))

static inline bool
is_name_char (int c)
{
  return is_alnum (c) || c == '_';
}

#endif
