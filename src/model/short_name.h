/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Names as they stand in the source, with their scopes but without parameters
   or template arguments.  */

#ifndef GP_GMON_MODEL_SHORT_NAME_H
#define GP_GMON_MODEL_SHORT_NAME_H

#include <stdbool.h>
#include <stddef.h>

/* How a demangled name shows a suffix such as ".cold".  */
#define CLONE_MARK " [clone "

/* Return the length of NAME without clone suffixes such as ".isra.0".  */
size_t name_stem_length (const char *name);

/* Each of the following returns NULL for a name that is not of its language.
   The caller frees the result.  */

/* TEXT is C++ or Rust, from a demangler, a report or DWARF.  */
char *short_name_of_text (const char *text);

char *short_name_of_ada (const char *symbol);

/* Without IS_EXPECTED, only forms that no C function would have are taken.  */
char *short_name_of_fortran (const char *symbol, bool is_expected);

#endif
