/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The one table behind every report: a profile's functions, the edges between
   them, and their lines.  Values are of the profile's main metric, which is
   microseconds unless the profile has only a counter.  */

#ifndef GP_GMON_REPORT_TABLE_H
#define GP_GMON_REPORT_TABLE_H

#include "report/call_tree.h"

/* The first member of the JSON export says what the file is.  */
#define TABLE_VERSION_KEY "gp_gmon_table"
enum
{
  TABLE_VERSION = 1,
  SYMBOL_TABLE_VERSION = 2
};

/* An experiment's table has symbols in place of names and keys.  */
#define TABLE_FILE "gp-gmon.table.json"

enum
{
  /* A range is wide if it spans this much of the total.  */
  WIDE_RANGE_PERCENT = 25
};

enum edge_kind
{
  EDGE_RECORDED, /* The profile has it, as an arc or in a true stack.  */
  EDGE_INFERRED, /* Only the program's code shows it.  */
  EDGE_INLINED   /* The callee was inlined into the caller.  */
};

/* All the calls from one function to another, or to itself.  */
struct table_edge
{
  uint64_t key;            /* Orders by caller, and then by callee.  */
  uint32_t caller, callee; /* Indexes of functions.  */
  enum edge_kind kind;
  uint64_t calls;     /* 0 if they were not counted.  */
  uint64_t inclusive; /* Of the stacks that have this edge, each once.  */
  uint64_t self;      /* Of the stacks that end with it.  */
};

struct table_line
{
  uint32_t function, line;
  const char *file;
  uint64_t self;
};

typedef VECTOR (struct table_line) table_line_list;

struct table
{
  const struct profile *profile;
  uint32_t metric;
  uint64_t total, calls;

  /* False if there are no stacks and no code to infer them from, as for a flat
     profile.  Then the inclusive values are unknown.  */
  bool has_inclusive;

  struct function_list functions;   /* The largest self value comes first.  */
  VECTOR (struct table_edge) edges; /* In order of key.  */
  table_line_list lines;            /* Empty unless lines were read.  */
  struct call_tree tree;
};

/* Fill the zeroed TABLE, which refers to PROFILE and must not be moved.  */
void table_init (struct table *table, const struct profile *profile);
void table_deinit (struct table *table);

/* Fill the empty LINES for any METRIC but calls, in order of function.  */
void table_list_lines (const struct table *table, uint32_t metric,
                       table_line_list *lines);

/* Return the standard deviation, between the profile's runs, of FUNCTION's
   self value; or of the total, if FUNCTION is NULL.  */
double table_deviation (const struct table *table,
                        const struct table_function *function);

static inline double
table_percent (const struct table *table, uint64_t value)
{
  return 100 * (double)value / (double)max_u64 (table->total, 1);
}

/* The mean value of a sample.  */
uint64_t table_sample_size (const struct table *table);

/* The decimals of a time in seconds: two, or enough to show one sample.  */
int table_decimals (const struct table *table);

/* Return VALUE in seconds or events, without a unit.  The caller frees it.  */
char *table_format_value (const struct table *table, uint64_t value);

static inline bool
table_knows_inclusive (const struct table *table,
                       const struct table_function *function)
{
  return table->has_inclusive
         && (function->inclusive || !function->is_outside_range);
}

/* Return the edge from CALLER to CALLEE, or NULL.  */
const struct table_edge *table_find_edge (const struct table *table,
                                          uint32_t caller, uint32_t callee);

/* The name of KIND in JSON, such as "inferred".  */
const char *edge_kind_name (enum edge_kind kind);

#endif
