/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A table that is read back from an experiment, or from a file that --json
   wrote.  It may be from version 3.0, in UTF-16, or reformatted.  */

#ifndef GP_GMON_REPORT_SAVED_TABLE_H
#define GP_GMON_REPORT_SAVED_TABLE_H

#include "base/json.h"
#include "model/name_cache.h"

/* As in the JSON, values and calls are totals over all runs, and NAN means
   unknown.  A deviation is between runs, and 0 if there is none.  */
struct saved_function
{
  const char *name, *key;
  const char *file;       /* Or NULL.  */
  char *unmeasured_calls; /* Library functions, joined by ", ".  */
  double self, deviation, calls, inclusive;
  bool is_inlined, has_uncounted_calls;
  bool is_outside_range; /* Only then is SELF unknown.  */
};

struct saved_edge
{
  uint32_t caller, callee; /* Indexes of functions.  */
  double inclusive;
  bool is_inferred;
};

struct saved_table
{
  json_object *json;          /* With the name cache, it holds the texts.  */
  const char *program, *unit; /* The unit of time is "seconds".  */
  int64_t date;               /* 0 if unknown.  */
  uint64_t samples;
  uint32_t runs; /* At least 1.  */
  double total, deviation, calls;
  double cpu_seconds, cpu_deviation; /* Known only after --run.  */
  double sample_value;               /* 0 if there was no sampling.  */
  bool has_inlined;
  VECTOR (struct saved_function) functions;
  VECTOR (struct saved_edge) edges;
};

enum saved_extent
{
  SAVED_WHOLE,
  /* Only the functions with a self value, and no edges.  In an experiment,
     the rest is not even read.  */
  SAVED_SAMPLED
};

/* Fill the zeroed TABLE from the experiment PATH.  NAMES must
   outlive it, and may serve many tables, so that each symbol is demangled
   once.  */
struct error *saved_table_read (struct saved_table *table, const char *path,
                                enum saved_extent extent,
                                struct name_cache *names);

/* The same for TEXT, which errors call NAME.  */
struct error *saved_table_parse (struct saved_table *table, const char *name,
                                 const struct bytebuf *text,
                                 enum saved_extent extent,
                                 struct name_cache *names);

/* Return what --json printed for TABLE, which was read whole.  The caller
 * releases it.  */
json_object *saved_table_as_json (struct saved_table *table);

void saved_table_deinit (struct saved_table *table);

#endif
