/* Where a series changed.  Each run is judged against the runs before it, back
   to the last change: alone, and together with the next runs, which can show a
   smaller change.  The margins are those of analysis/noise.h.  */

#ifndef GP_GMON_BATCH_OVERVIEW_CHANGES_H
#define GP_GMON_BATCH_OVERVIEW_CHANGES_H

#include "batch/overview/series.h"
#include "report/noise.h"

enum trend
{
  TREND_NONE,
  TREND_SLOWER,
  TREND_FASTER,
  TREND_SHIFTED /* Functions changed, but the total did not follow.  */
};

/* The function's number that stands for a run's total.  */
#define TOTAL UINT32_MAX

struct figure
{
  uint32_t function;
  struct change change;
};

struct run_verdict
{
  /* The total and then the larger functions; none if nothing was compared.  */
  VECTOR (struct figure) figures;
  size_t previous; /* The index of the last run on their earlier side.  */
  enum trend trend;
  bool is_outlier; /* The runs after it are as those before it.  */
};

typedef VECTOR (struct run_verdict) verdict_list;

/* Fill the empty LIST with a verdict for each run of SERIES.  */
void verdict_list_init (verdict_list *list, const struct series *series);
void verdict_list_deinit (verdict_list *list);

#endif
