/* The runs that an output tree holds, each once, and those that failed.  */

#ifndef GP_GMON_BATCH_OVERVIEW_RUNS_H
#define GP_GMON_BATCH_OVERVIEW_RUNS_H

#include "batch/origin.h"
#include "batch/overview/run_name.h"
#include "report/saved_table.h"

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

/* Fill the empty RUNS from the folder TREE, whose path is real.  REMARKS has a
   member for a profile's path: the cause of its failure, or a list of notes
   on its experiment.  */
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

#endif
