/* Lines in a batch's ORIGIN_FILE by which a later run can tell that a file of
   the experiment is missing or has changed.  */

#ifndef GP_GMON_EXPERIMENT_CHECKSUMS_H
#define GP_GMON_EXPERIMENT_CHECKSUMS_H

#include "experiment/store.h"

/* Append to OUT a line for each file of the experiment open as DIR.  */
struct error *checksums_write (struct store *store, int dir,
                               struct bytebuf *out);

/* Whether LINES are such lines, and all still hold for DIR.  Files that
   gprofng's tools have added since make no difference.  */
bool checksums_hold (struct store *store, int dir, const char *lines);

#endif
