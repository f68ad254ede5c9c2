/* One profile of a batch, from its file to its experiments.  */

#ifndef GP_GMON_BATCH_TASK_H
#define GP_GMON_BATCH_TASK_H

#include "batch/container_record.h"
#include "batch/result.h"
#include "match/program_index.h"

/* The programs that are still in containers, and not in the index.  */
enum unread_programs
{
  UNREAD_NONE,
  UNREAD_UNLIKELY,      /* Those that no C library's profile can be of.  */
  UNREAD_OF_OTHER_RUNS, /* Also those of containers that are up to date.  */
  UNREAD_ANY            /* Also those that were given only as programs.  */
};

/* What the tasks of one batch share.  */
struct task_context
{
  struct context *context;
  struct mirror mirror;
  struct program_index index;
  enum unread_programs unread;

  pthread_mutex_t lock; /* For the rest, and for the containers' records.  */
  batch_reporter *report;
  void *report_data;
  size_t files_done, file_count;
};

/* The outcomes of one container's members.  */
struct member_log
{
  const char *path; /* The container's.  */
  container_record record;
  bool has_passing_failure; /* One that a further run might not meet.  */
};

struct task
{
  const struct found_file *profile;
  const char *report;     /* One that lies beside it, or NULL.  */
  struct member_log *log; /* NULL unless it is in a container.  */
  uint64_t content;       /* See struct profile_facts.  */
  bool is_done;
};

/* Tell each of COUNT TASKS of a report among them that is in its folder.  */
void tasks_find_reports (struct task *tasks, size_t count);

/* Convert and report, unless a better program may be among those that are not
   in the index yet.  Then TASK is left undone.  */
void task_run (struct task *task, struct task_context *shared);

/* Pass RESULT to the batch's reporter.  */
void task_report (struct task_context *shared, struct batch_result *result);

#endif
