/* Names for the rows of a table on the terminal: short, within a width, and
   different wherever the functions are.  */

#ifndef GP_GMON_REPORT_LABELS_H
#define GP_GMON_REPORT_LABELS_H

#include "base/text.h"

struct label
{
  const char *name; /* Demangled and printable.  */
  const char *file; /* Tells functions of one name apart; or NULL.  */
  char *text;       /* Set by labels_fit.  */
};

typedef VECTOR (struct label) label_list;

/* Give each of LABELS, which are of different functions, a text of its own of
   at most WIDTH columns.  A WIDTH below 12 counts as 12.  A text is the short
   name, cut if need be.  Where that would read alike, it is the full name if
   that fits, or else has the words in which the names differ, as in "std::sort
   [Node]".  */
void labels_fit (label_list *labels, size_t width);
void labels_deinit (label_list *labels);

/* The columns that the printable TEXT takes on a terminal.  */
size_t label_width (const char *text);

/* Return TEXT, printable and within WIDTH columns, which are at least 4.  A
   suffix such as
   ".isra.0" gives way first, then outer scopes, and then the middle.  The
   caller frees the result.  */
char *label_cut (const char *text, size_t width);

/* The same for the short form of NAME, where it need not be distinct.  */
char *label_of_name (const char *name, size_t width);

#endif
