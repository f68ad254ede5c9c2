/* The lines of gprof's text report.  gprof translates its words into some
   twenty languages, so a line is known by its shape.  */

#ifndef GP_GMON_INPUT_REPORT_LINE_H
#define GP_GMON_INPUT_REPORT_LINE_H

#include "base/util.h"

struct text_range
{
  const char *start, *end;
};

/* Gives the lines that are not blank, without the blanks around them.  */
struct line_reader
{
  struct text_range rest;
  char separator;
  size_t number; /* Of the line last given, from 1.  */
};

struct line_reader line_reader_over (struct text_range text);
bool line_reader_next (struct line_reader *reader, struct text_range *line);

/* A function as a row names it.  */
struct row_name
{
  struct text_range text; /* Without the remarks that gprof puts after it.  */
  uint64_t index;         /* In the call graph; 0 if it is not printed.  */
  bool has_entry;         /* The index is in square brackets.  */
  bool is_source_line;    /* From gprof -l: one line of the function.  */
};

/* A row of the flat profile, or a line of the call graph.  What a line does
   not print is 0.  */
struct row
{
  struct row_name name;
  double percent, cumulative, self;
  double percent_rounding, self_rounding; /* Half of the last digit.  */
  uint64_t calls;
  uint64_t recursive_calls; /* The M of "N+M".  */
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

bool line_read_flat_row (struct text_range line, struct row *row);
enum graph_line line_read_graph (struct text_range line, struct row *row);

/* Whether LINE and the NEXT are the headings of the flat profile's columns. */
bool line_is_flat_heading (struct text_range line, struct text_range next);

/* Whether LINE could be the headings of the call graph's columns.  */
bool line_is_graph_heading (struct text_range line);

/* Read "Each sample counts as VALUE UNIT.".  */
bool line_read_sample_size (struct text_range line, double *value,
                            struct text_range *unit);

/* Read "granularity: ... for 0.10% of VALUE UNIT".  */
bool line_read_total (struct text_range line, double *value,
                      struct text_range *unit);

static inline size_t
range_length (struct text_range range)
{
  return (size_t)(range.end - range.start);
}

static inline bool
range_has_prefix (struct text_range range, const char *prefix)
{
  return range_length (range) >= strlen (prefix)
         && memcmp (range.start, prefix, strlen (prefix)) == 0;
}

#endif
