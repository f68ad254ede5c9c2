/* A profile's page and summary, kept inside its experiment so that the three
   are always made and replaced together.

   The summary has what the overview needs, since the tables of thousands of
   runs would take too long to parse.  It is a JSON object:

     program, date
     counter       The unit of the values; empty for microseconds.
     functions     The self value of each short name that has samples.
     called        The short names with counted calls, one on each line.
     sample_value  What one sample adds; 0 if the run was not sampled.
     inlined       Whether any inlined function has a name of its own.

   Version 2.0 did not write the last three.  */

#ifndef GP_GMON_BATCH_EXPERIMENT_PAGE_H
#define GP_GMON_BATCH_EXPERIMENT_PAGE_H

#include "base/json.h"
#include "report/table.h"

/* Create both files in the directory DIR.  */
struct error *experiment_page_write (const struct table *table, int dir);

/* Return the summary in the directory EXPERIMENT; or NULL if it is damaged, or
   if it or the page is missing.  */
json_object *experiment_page_summary (const char *experiment);

#endif
