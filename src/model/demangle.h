/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Symbols as people read them.  A few hundred bytes of a mangled symbol can
   stand for gigabytes of text, so demangling stops at a limit.  */

#ifndef GP_GMON_MODEL_DEMANGLE_H
#define GP_GMON_MODEL_DEMANGLE_H

#include <stdbool.h>

enum
{
  /* In bytes, without a suffix such as "@plt".  A longer name is replaced by
     its short form and a hash of the symbol, as in "ns::f [#0123abcd]".  */
  NAME_LENGTH_LIMIT = 1024
};

#define HASH_MARK " [#"

/* A style is a set of these flags.  Experiments store them as numbers.  */
enum
{
  /* No parameters or template arguments.  */
  NAMES_SHORT = 1,
  /* "pkg__run" and "solve_" could be C, so they are shortened only in a
     program that is known to hold the language.  */
  NAMES_ADA = 2,
  NAMES_FORTRAN = 4,
  NAME_STYLE_COUNT = 8
};

/* Return the flag of the language that SYMBOL shows to be in its program, or
   0.  */
unsigned demangle_language_shown_by (const char *symbol);

/* A symbol that is demangled once, for all the forms of its name.  */
struct demangled
{
  char *stem;         /* The symbol without its suffix.  */
  const char *suffix; /* Such as "@plt"; it points into the symbol.  */
  char *text;         /* The demangled stem, or NULL if it is not mangled.  */
  bool is_huge;       /* TEXT has the right name, but not its arguments.  */
};

void demangled_init (struct demangled *symbol, const char *text);
void demangled_deinit (struct demangled *symbol);

/* Return the name for SYMBOL, with its suffix; or NULL if SYMBOL is its own
   name.  In style 0, and below the limit, the name is the one that gprofng
   shows.  The caller frees the result.  */
char *demangled_name (const struct demangled *symbol, unsigned style);

/* The same, where only one form is needed.  */
char *demangle (const char *symbol, unsigned style);

/* Return SYMBOL's name in style 0, or NULL if gprofng can be left to demangle
   it.  The caller frees the result.  */
char *demangle_for_viewer (const char *symbol);

#endif
