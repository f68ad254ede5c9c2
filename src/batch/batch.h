/* Converting every profile of an archive, on several threads.  */

#ifndef GP_GMON_BATCH_BATCH_H
#define GP_GMON_BATCH_BATCH_H

#include "batch/result.h"
#include "convert/context.h"

struct batch_job
{
  const char *output;
  char *const *paths;
  size_t path_count;
  text_list lists;         /* Files that name further paths.  */
  text_list program_paths; /* Searched only for programs.  */
  unsigned threads;        /* 0 for one on each core.  */
};

/* Fail only if the batch cannot start; a bad profile is a result.  */
struct error *batch_run (struct context *context, const struct batch_job *job,
                         batch_reporter *reporter, void *data);

#endif
