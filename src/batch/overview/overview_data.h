/* What the overview says: the data that report/html/overview.js shows, and the
   lines for the terminal.  */

#ifndef GP_GMON_BATCH_OVERVIEW_OVERVIEW_DATA_H
#define GP_GMON_BATCH_OVERVIEW_OVERVIEW_DATA_H

#include "batch/overview/runs.h"

/* Fill the empty DATA and LINES for the RUNS of the folder TREE.  The links to
   the experiments start with PREFIX.  */
void overview_data_fill (json_object *data, text_list *lines,
                         struct runs *runs, const struct name_rule *rule,
                         const char *tree, const char *prefix);

#endif
