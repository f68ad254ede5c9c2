/* The data that report/html/overview.js shows.  */

#ifndef GP_GMON_BATCH_OVERVIEW_OVERVIEW_DATA_H
#define GP_GMON_BATCH_OVERVIEW_OVERVIEW_DATA_H

#include "report/export/html_page.h"

/* Add to DATA the experiments in the folder TREE, whose path is real, and the
   FAILURES, which has a cause for each profile's name.  The links to the
   experiments start with PREFIX.  */
struct error *overview_data_fill (json_object *data, const char *tree,
                                  const char *prefix, json_object *failures);

#endif
