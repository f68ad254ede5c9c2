/* What the writers see: weighted call stacks in one or more images.  */

#ifndef GP_GMON_MODEL_PROFILE_H
#define GP_GMON_MODEL_PROFILE_H

#include "model/image.h"
#include "model/uid_table.h"

enum
{
  METRIC_TIME,          /* Microseconds.  */
  METRIC_CALLS,         /* Calls; a sample's address is the callee's entry.  */
  METRIC_FIRST_COUNTER, /* Events, named by the profile's counters.  */
  METRIC_LIMIT = 32,

  MICROSECONDS_PER_SECOND = 1000000
};

/* The module of an address that is in no known image.  */
#define NO_MODULE UINT32_MAX

struct sample
{
  uint64_t value;   /* Not 0.  */
  uint64_t address; /* The leaf: the first byte of an instruction, if known. */
  uint64_t time;    /* Microseconds from the start, if there is a timeline.  */
  uint32_t module;
  stack_uid callers;
  uint32_t thread; /* From 1.  */
  uint32_t metric;
};

/* A source file to keep with the profile.  */
struct source_file
{
  const char *path; /* As in a module's lines.  */
  char *file;       /* Where it is read from.  */
  struct stat status;
};

struct profile
{
  VECTOR (struct image *) modules; /* Borrowed; the program comes first.  */
  text_list counters;              /* Titles of the further metrics.  */
  struct uid_table stacks;
  VECTOR (struct sample) samples;
  bool has_timeline; /* Whether the samples' times were measured.  */
  int64_t date;      /* Seconds since 1970; 0 if unknown.  */
  text_list notes;   /* Sentences for the reader of the result.  */
  VECTOR (struct source_file) sources;

  /* Both are empty unless the input files are kept apart.  */
  text_list files;
  VECTOR (uint32_t) file_of_thread; /* Thread 1 comes first.  */
};

void profile_deinit (struct profile *profile);

/* Find the metric for TITLE among COUNTERS, adding it if it is new.  */
struct error *counter_metric (text_list *counters, const char *title,
                              uint32_t *metric);

static inline uint32_t
profile_metric_count (const struct profile *profile)
{
  return METRIC_FIRST_COUNTER + (uint32_t)profile->counters.count;
}

/* The title of a metric other than time.  */
static inline const char *
profile_metric_title (const struct profile *profile, uint32_t metric)
{
  return metric == METRIC_CALLS
             ? "Calls"
             : profile->counters.items[metric - METRIC_FIRST_COUNTER];
}

uint64_t profile_total (const struct profile *profile, uint32_t metric);

/* In microseconds: the end of the timeline or, without one, the time of the
   busiest thread.  */
uint64_t profile_duration (const struct profile *profile);

/* Return whether each function of MODULE is in a sample or a stack.  The
   caller frees the result.  */
bool *profile_used_functions (const struct profile *profile, uint32_t module);

/* The metric to show first: time, unless there is only a counter.  */
uint32_t profile_main_metric (const struct profile *profile);

#endif
