/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a recording has in place of a program when it was read from gprof's
   text report.  A report has no code, so each function and each source line is
   given an address that follows from its number.  */

#ifndef GP_GMON_MODEL_REPORT_H
#define GP_GMON_MODEL_REPORT_H

#include "base/map.h"

enum
{
  REPORT_FIRST_ADDRESS = 0x1000,
  REPORT_FUNCTION_SIZE = 16
};

/* The address of the first source line, above those of all functions.  */
#define REPORT_FIRST_LINE ((uint64_t)1 << 40)

/* How a key of a report's lines starts.  The name of the file follows.  */
struct report_line
{
  uint32_t function, line;
};

/* It is zeroed for other formats.  */
struct text_report
{
  bool has_flat_profile, has_call_graph;

  /* Each key is a name, a null byte, and bytes that tell namesakes apart.  */
  struct map functions;

  /* Unless gprof -l made the report, these are just where the functions are
     defined, and say nothing of where the time went.  */
  struct map lines;
  bool is_by_line;

  /* How many samples the total stands for.  The bins cannot say, as they hold
     the printed values.  */
  uint64_t samples;

  char *cut; /* Where and why the report is incomplete, or NULL.  */
};

static inline bool
report_is_present (const struct text_report *report)
{
  return report->has_flat_profile || report->has_call_graph;
}

static inline uint64_t
report_address (uint64_t function)
{
  return REPORT_FIRST_ADDRESS + function * REPORT_FUNCTION_SIZE;
}

static inline uint32_t
report_function_at (uint64_t address)
{
  return (uint32_t)((address - REPORT_FIRST_ADDRESS) / REPORT_FUNCTION_SIZE);
}

#endif
