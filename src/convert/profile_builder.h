/* One profile, put together from the recordings of one program.  */

#ifndef GP_GMON_CONVERT_PROFILE_BUILDER_H
#define GP_GMON_CONVERT_PROFILE_BUILDER_H

#include "callstack/stack_queue.h"
#include "convert/context.h"
#include "convert/forks.h"
#include "convert/notes.h"
#include "convert/report_image.h"
#include "convert/wide_bins.h"
#include "match/match.h"

struct profile_builder
{
  const struct settings *settings;
  struct stack_queue stacks;
  struct profile profile;
  struct notes notes;
  struct fork_filter forks;
  struct report_image reports;
  struct wide_bins wide_bins;
  struct recording sum;        /* What is still to be turned into stacks.  */
  size_t sum_size, sum_growth; /* In records: normalised, and added since.  */
  size_t sorted_arcs;          /* The arcs among those normalised.  */
  uint32_t started_runs;       /* 0 if each file counts as a run.  */
  uint64_t trace_end;          /* Of the latest, in microseconds.  */
};

void profile_builder_init (struct profile_builder *builder,
                           struct context *context, unsigned threads);
void profile_builder_deinit (struct profile_builder *builder);

/* See conversion_start_run.  */
void profile_builder_start_run (struct profile_builder *builder,
                                uint64_t cpu_time);

/* Add MATCH's recording, which may then only be released.  */
struct error *profile_builder_add (struct profile_builder *builder,
                                   const struct match *match);

/* Likewise for REPORT, one of FILE's recordings.  PROGRAM is the one that was
   named, or NULL.  */
struct error *profile_builder_add_report (struct profile_builder *builder,
                                          const struct profile_file *file,
                                          struct recording *report,
                                          const struct image *program);

/* Skip the empty file PATH.  It keeps its thread, so that the later files keep
   their numbers.  */
void profile_builder_add_empty (struct profile_builder *builder,
                                const char *path);

/* Complete the profile.  Fail if there is nothing in it, not even a CPU time.
 */
struct error *profile_builder_finish (struct profile_builder *builder);

#endif
