/* Which runs repeat one another, and in what order they ran.  A series has the
   runs whose paths are equal once the run's name is left out.  */

#ifndef GP_GMON_BATCH_OVERVIEW_SERIES_H
#define GP_GMON_BATCH_OVERVIEW_SERIES_H

#include "batch/overview/runs.h"

/* A stretch of the runs.  The earliest run comes first.  */
struct series
{
  struct run *items;
  size_t count;
};

typedef VECTOR (struct series) series_list;

/* Sort RUNS into the series of the empty LIST.  Give an obstacle to each run
   whose place in its series is not certain.  */
void series_list_init (series_list *list, struct runs *runs,
                       const struct name_rule *rule);

#endif
