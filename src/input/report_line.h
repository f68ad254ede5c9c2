/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The lines of gprof's text report.  gprof translates its words into some
   twenty languages, so a line is recognised by its shape.  */

#ifndef GP_GMON_INPUT_REPORT_LINE_H
#define GP_GMON_INPUT_REPORT_LINE_H

#include "base/util.h"

struct text_range
{
  const char *start, *end;
};

/* Yields the lines that are not blank, trimmed and without the prefix.  */
struct line_scanner
{
  struct text_range rest;
  struct text_range prefix; /* Any number in it matches any other.  */
  char separator;
  size_t number; /* Of the latest line, from 1.  */
};

struct line_scanner line_scanner_over (struct text_range text);
bool line_scanner_next (struct line_scanner *reader, struct text_range *line);

/* Return the start of LINE that OTHER shares, such as "> " or a timestamp.  */
struct text_range line_common_prefix (struct text_range line,
                                      struct text_range other);

/* A function as a row names it.  */
struct row_name
{
  struct text_range text; /* Without the remarks after it.  */
  struct text_range file; /* From gprof -l or --inline-file-names.  */
  uint64_t index;         /* In the call graph; 0 if it is not printed.  */
  uint32_t line;          /* In that file.  */
  bool has_address;       /* Only gprof -l prints one.  */
  bool has_entry;         /* The index is in square brackets.  */
};

/* A row of the flat profile, or a line of the call graph.  What a line does
   not print is 0.  */
struct row
{
  struct row_name name;
  double percent, cumulative, self, children, self_per_call;

  /* Half of the last digit.  */
  double percent_rounding, rounding, per_call_rounding;
  uint64_t calls;
  uint64_t recursive_calls; /* The M of "N+M".  */
  size_t line;
  const struct row *partner; /* The same function in the other table.  */
};

enum flat_line
{
  FLAT_OTHER_TEXT,
  FLAT_ROW,
  FLAT_BROKEN_ROW /* It only starts like one.  */
};

enum graph_line
{
  GRAPH_OTHER_TEXT,
  GRAPH_RULE,        /* The dashes that end an entry.  */
  GRAPH_SPONTANEOUS, /* It stands for the callers of a function with none.  */
  GRAPH_PRIMARY,     /* The function that the entry is about.  */
  GRAPH_CYCLE,       /* The primary line of a cycle as a whole.  */
  GRAPH_ARC          /* A caller above the primary line; a callee below.  */
};

enum flat_line line_read_flat (struct text_range line, struct row *row);
enum graph_line line_read_graph (struct text_range line, struct row *row);

struct text_range range_trim (struct text_range range);

static inline struct text_range
range_of (const char *text)
{
  return (struct text_range){ text, text + strlen (text) };
}

static inline size_t
range_length (struct text_range range)
{
  return (size_t)(range.end - range.start);
}

static inline bool
range_has_prefix (struct text_range range, const char *prefix)
{
  while (*prefix && range.start < range.end && *range.start++ == *prefix)
    prefix++;
  return !*prefix;
}

/* Return the first occurrence of TEXT in RANGE, or NULL.  For texts this
   short, memmem is several times slower.  */
static inline const char *
range_find (struct text_range range, const char *text)
{
  for (; (range.start = memchr (range.start, *text, range_length (range)));
       range.start++)
    if (range_has_prefix (range, text))
      return range.start;
  return NULL;
}

#endif
