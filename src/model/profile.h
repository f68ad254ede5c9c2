/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the writers see: weighted call stacks in one or more images.  */

#ifndef GP_GMON_MODEL_PROFILE_H
#define GP_GMON_MODEL_PROFILE_H

#include "base/map.h"
#include "model/line_table.h"
#include "model/moments.h"
#include "model/note.h"
#include "model/uid_table.h"

enum
{
  METRIC_TIME,          /* Microseconds.  */
  METRIC_CALLS,         /* Calls; a sample's address is the callee's entry.  */
  METRIC_FIRST_COUNTER, /* Events, named by the profile's counters.  */
  METRIC_BITS = 5,
  METRIC_LIMIT = 1 << METRIC_BITS,

  THREAD_BITS = 32 - METRIC_BITS,
  LAST_THREAD = (1 << THREAD_BITS) - 1,

  MICROSECONDS_PER_SECOND = 1000000,
  MICROSECOND_DIGITS = 6
};

/* The module of an address that is in no known image.  */
#define NO_MODULE UINT32_MAX

/* With --per-file there can be millions of these, so they are packed.  */
struct __attribute__ ((packed, aligned (4))) sample
{
  uint64_t value; /* Not 0.  */
  stack_uid leaf; /* Among the profile's leaves.  */
  stack_uid callers;
  unsigned thread : THREAD_BITS; /* From 1.  */
  unsigned metric : METRIC_BITS;
};

/* A source file to keep with the profile.  */
struct source_file
{
  const char *path; /* As in a module's lines.  */
  char *file;       /* Where it is read from.  */
  struct stat status;
  struct stat readers; /* Its group and mode, less what its folders deny.  */
};

/* What a comparison needs to know of the runs that were added up.  */
struct run_statistics
{
  uint32_t count;

  /* The most that one independent sample adds to the main metric; 0 if there
     was no sampling.  */
  double sample_value;

  struct moments total;
  struct moments cpu;   /* Microseconds, from the kernel; 0 without --run.  */
  struct map functions; /* From a start address in module 0 to its moments.  */
};

/* What the recordings and the code prove about a function of module 0.  The
   bounds are of the main metric.  */
struct function_facts
{
  uint64_t start;
  uint64_t inclusive_min, inclusive_max;
  bool is_startup;       /* It is main, or the caller of main.  */
  bool is_outside_range; /* Some or all of its code was not sampled.  */
  bool has_arc, may_miss_calls;
};

typedef VECTOR (struct function_facts) facts_list;

/* The same bounds, from one of the files that are kept apart.  */
struct file_range
{
  uint64_t start;
  uint64_t inclusive_min, inclusive_max;
  uint32_t file;
};

/* The function at CALLER calls a shared library through STUB.  */
struct library_call
{
  uint64_t caller;
  const char *stub;
};

struct profile
{
  struct arena
      arena; /* Has what its members point to, unless that is shared.  */
  VECTOR (struct image *) modules; /* Borrowed; the program comes first.  */
  VECTOR (const struct line_table *) lines; /* See profile_line_table.  */
  text_list counters; /* Titles of the further metrics.  */
  struct uid_table stacks;

  /* What was sampled, as frames without parents.  An address is the first
     byte of an instruction, if that is known.  */
  struct uid_table leaves;
  VECTOR (struct sample) samples;

  /* With a timeline: for each sample, the microseconds from the start.  */
  VECTOR (uint64_t) times;
  bool has_timeline;     /* Whether the samples' times were measured.  */
  uint64_t sample_count; /* As the recordings took them.  */
  int64_t date;          /* Seconds since 1970; 0 if unknown.  */
  struct run_statistics runs;
  note_list notes;
  VECTOR (struct source_file) sources;
  struct stat source_readers; /* Who may read all of them.  */
  const char *report_name;    /* The first text report, if made from those.  */

  /* In order of address, and empty if the stacks were measured.  */
  facts_list facts;
  VECTOR (struct library_call) library_calls;

  /* These are empty unless the input files are kept apart.  */
  text_list files;
  VECTOR (uint32_t) file_of_thread; /* Thread 1 comes first.  */

  /* By file, and then by address.  Those that end at 0 are left out.  */
  VECTOR (struct file_range) file_ranges;
};

void profile_deinit (struct profile *profile);

/* PLACE is the leaf, and its parent is the stack of callers.  */
void profile_add_sample (struct profile *profile, struct frame place,
                         uint32_t thread, uint32_t metric, uint64_t value);

/* Return SAMPLE's leaf, with the stack of its callers as the parent.  */
static inline struct frame
profile_sample_frame (const struct profile *profile,
                      const struct sample *sample)
{
  const struct frame *leaf = uid_table_frame (&profile->leaves, sample->leaf);
  return (struct frame){ leaf->address, leaf->module, sample->callers };
}

/* The address of the frame that stands for STACK_TRUNCATED, in NO_MODULE.  */
#define TRUNCATED_ADDRESS NO_ADDRESS

/* Return the innermost frame of a STACK that is not empty.  */
static inline struct frame
profile_stack_frame (const struct profile *profile, stack_uid stack)
{
  return stack == STACK_TRUNCATED
             ? (struct frame){ TRUNCATED_ADDRESS, NO_MODULE, STACK_EMPTY }
             : *uid_table_frame (&profile->stacks, stack);
}

/* The path of PROFILE's program; empty if it has none.  */
static inline const char *
profile_program (const struct profile *profile)
{
  return profile->modules.count ? profile->modules.items[0]->path : "";
}

/* When SAMPLE was taken.  PROFILE must have a timeline.  */
static inline uint64_t
profile_sample_time (const struct profile *profile,
                     const struct sample *sample)
{
  return profile->times.items[sample - profile->samples.items];
}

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

/* Fill the empty SPANS with the code of MODULE that is in a sample or a stack,
   in order.  */
void profile_used_spans (const struct profile *profile, uint32_t module,
                         span_list *spans);

/* Return MODULE's lines, or NULL if it has none or they were not read.  Here
   and below, MODULE may be NO_MODULE.  */
static inline const struct line_table *
profile_line_table (const struct profile *profile, uint32_t module)
{
  return module < profile->lines.count ? profile->lines.items[module] : NULL;
}

/* Return the line to show for ADDRESS, or NULL if it has none.  In a large
   program, only the functions in the profile have lines.  */
const struct line_row *profile_line_at (const struct profile *profile,
                                        uint32_t module, uint64_t address);

/* Return all the lines at ADDRESS.  Unless IS_SAMPLE, a function's first byte
   stands for the function as a whole, and is in no inlined call.  */
struct line_chain profile_chain_at (const struct profile *profile,
                                    uint32_t module, uint64_t address,
                                    bool is_sample);

/* Return the path of the source file of ROW, which is one of MODULE's.  */
static inline const char *
profile_line_path (const struct profile *profile, uint32_t module,
                   const struct line_row *row)
{
  return profile->lines.items[module]->files.items[row->file];
}

/* Return the facts of module 0's function at START, or NULL.  */
const struct function_facts *profile_facts_at (const struct profile *profile,
                                               uint64_t start);

/* The metric to show first: time, unless there is only a counter.  */
uint32_t profile_main_metric (const struct profile *profile);

#endif
