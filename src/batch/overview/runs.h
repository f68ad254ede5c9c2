/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The runs that an output tree holds, and the steps that make an overview of
   them: listing, grouping into series, finding changes, and describing.  */

#ifndef GP_GMON_BATCH_OVERVIEW_RUNS_H
#define GP_GMON_BATCH_OVERVIEW_RUNS_H

#include "batch/origin.h"
#include "batch/overview/run_name.h"
#include "report/verdict.h"

/* Why a run is not compared.  */
enum obstacle
{
  OBSTACLE_NONE,
  OBSTACLE_NO_NAME,
  OBSTACLE_SHARED_NAME,
  OBSTACLE_NO_ORDER,
  OBSTACLE_ALONE,
  OBSTACLE_NO_TABLE,
  OBSTACLE_NO_SAMPLES,
  OBSTACLE_FAILED,
  OBSTACLE_COUNT
};

struct run
{
  char *path;       /* The profile's, with its process; printable.  */
  char *experiment; /* Its path in the tree; NULL if the profile failed.  */
  struct origin origin;
  struct run_name name;
  bool has_page, has_profile;
  json_object *remark; /* Borrowed from the tree's remarks; or NULL.  */
  enum obstacle obstacle;
  struct saved_table table;  /* Only while it is needed.  */
  struct saved_table totals; /* A view of that, without its functions.  */
};

struct runs
{
  struct run *items;
  size_t count, capacity;
};

/* Fill the empty RUNS, each once, from the folder TREE, whose path is real.
   REMARKS has a member for a profile's path: the cause of its failure, or a
   list of notes on its experiment.  */
struct error *runs_init (struct runs *runs, const char *tree,
                         const struct name_rule *rule, json_object *remarks);
void runs_deinit (struct runs *runs);

/* Read RUN's table, if it has one and that has not been read.  */
void run_read_table (struct run *run, const char *tree,
                     struct name_cache *names);
void run_drop_table (struct run *run);

/* Return the absolute form of PATH, which starts in the folder above TREE or
   else in the root; or NULL if neither it nor its container exists.  Set DATE
   to that file's.  The caller frees the result.  */
char *profile_locate (const char *tree, const char *path, time_t *date);

/* A stretch of the runs, whose paths are equal once the run's name is left
   out.  The earliest run comes first.  */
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

/* A run against those before it.  It is zero if there are none.  */
struct outcome
{
  const struct run *previous; /* The last of those.  */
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

/* Fill the empty DATA and LINES for the RUNS of the folder TREE.  The links to
   the experiments start with PREFIX.  */
void overview_data_fill (json_object *data, text_list *lines,
                         struct runs *runs, const struct name_rule *rule,
                         const char *tree, const char *prefix);

#endif
