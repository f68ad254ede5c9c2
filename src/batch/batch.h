/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Converting every profile of an archive, on several threads.  */

#ifndef GP_GMON_BATCH_BATCH_H
#define GP_GMON_BATCH_BATCH_H

#include "convert/context.h"

enum batch_status
{
  BATCH_CONVERTED,
  BATCH_CURRENT,
  BATCH_KEPT, /* It is out of date, but its build is unknown or missing.  */
  BATCH_FAILED,
  BATCH_STATUS_COUNT
};

/* What became of one profile.  It is valid only during the report.  */
struct batch_result
{
  enum batch_status status;
  const char *profile;
  const char *experiment;      /* Unless it failed.  */
  const struct totals *totals; /* Likewise.  */
  const char *program;         /* If one was chosen.  */
  const text_list *notes;      /* If it was converted or kept.  */
  const struct error *error;   /* If it failed.  */
  size_t files_done, file_count;
};

/* Is called by one thread at a time.  */
typedef void batch_reporter (void *data, const struct batch_result *result);

struct batch_job
{
  const char *output;
  char *const *paths;
  size_t path_count;
  text_list lists;         /* Files that name further paths.  */
  text_list program_paths; /* Searched only for programs.  */
  bool needs_pages;        /* Whether each experiment is to hold its page.  */
  unsigned threads;        /* 0 for one on each core.  */
};

/* Fail only if the batch cannot start; a bad profile is a result.  */
struct error *batch_run (const struct context *context,
                         const struct batch_job *job, batch_reporter *reporter,
                         void *data);

#endif
