/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Names for the rows of a table on the terminal: short, within a width, and
   different wherever the functions are.  */

#ifndef GP_GMON_REPORT_ROW_NAMES_H
#define GP_GMON_REPORT_ROW_NAMES_H

#include "base/arena.h"
#include "base/text.h"

struct fitted_name
{
  const char *name; /* Demangled and printable.  */
  const char *file; /* Tells functions of one name apart; or NULL.  */
  const char *text; /* Set by row_names_fit, in its arena.  */
};

typedef VECTOR (struct fitted_name) fitted_name_list;

/* Give each of ROWS, which are of different functions, a text of its own of
   at most WIDTH columns.  A WIDTH below 12 counts as 12.  A text is the short
   name, cut if need be.  Where that would read alike, it is the full name if
   that fits, or else has the words in which the names differ, as in "std::sort
   [Node]".  */
void row_names_fit (fitted_name_list *rows, size_t width, struct arena *arena);

/* The columns that the printable TEXT takes on a terminal.  */
size_t display_width (const char *text);

/* Return TEXT, printable and within WIDTH columns, which are at least 4.  A
   suffix such as ".isra.0" gives way first, then outer scopes, and then the
   middle.  The caller frees the result.  */
char *cut_to_width (const char *text, size_t width);

/* The same for the short form of NAME, where it need not be distinct.  */
char *short_name_within (const char *name, size_t width);

#endif
