/* Where a series changed.  Each run is compared with the runs before it, back
   to the last change: alone, and together with the next runs, which can show a
   smaller change.  Only the tables of those runs are in memory.  */

#ifndef GP_GMON_BATCH_OVERVIEW_CHANGES_H
#define GP_GMON_BATCH_OVERVIEW_CHANGES_H

#include "batch/overview/series.h"
#include "report/verdict.h"

/* It is zero for a run that has no earlier side.  */
struct outcome
{
  const struct run *previous; /* The last run of that side.  */
  struct comparison comparison;
  struct verdict verdict;
  bool is_outlier; /* The runs after it are as those before.  */
};

/* The outcome and the run's table are valid only during the call.  */
typedef void outcome_taker (void *data, const struct run *run,
                            const struct outcome *outcome);

/* Give TAKE each run of SERIES in turn, with its obstacle if it has one.  */
void changes_find (const struct series *series, const char *tree,
                   struct name_cache *names, outcome_taker *take, void *data);

#endif
