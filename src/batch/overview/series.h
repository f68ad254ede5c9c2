/* Which runs repeat one another, and in what order they ran.  A series has the
   runs whose paths differ only in dates and numbers, and that have most of
   their functions in common.  */

#ifndef GP_GMON_BATCH_OVERVIEW_SERIES_H
#define GP_GMON_BATCH_OVERVIEW_SERIES_H

#include "batch/overview/runs.h"

struct series
{
  VECTOR (const struct run *) runs; /* The earliest comes first.  */
  char *pattern;     /* Their path, with "*" for what may differ.  */
  bool is_unordered; /* Neither dates nor paths tell which ran first.  */
};

typedef VECTOR (struct series) series_list;

/* Put each of RUNS that has a summary into one series of the empty LIST.  */
void series_list_init (series_list *list, const struct runs *runs);
void series_list_deinit (series_list *list);

#endif
