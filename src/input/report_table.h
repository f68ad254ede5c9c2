/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The tables of gprof's text report.  They pass through three steps:
   report_table.c finds and reads them, report_check.c checks their figures
   against each other, and report_record.c turns them into a recording.  */

#ifndef GP_GMON_INPUT_REPORT_TABLE_H
#define GP_GMON_INPUT_REPORT_TABLE_H

#include "input/reader.h"
#include "input/report_line.h"

/* gprof's shares of the samples do not add up to exactly 100%, because it
   truncates the width of a bin.  The error is largest in tiny programs.  */
enum
{
  LEAST_WHOLE_PERCENT = 98,
  MOST_WHOLE_PERCENT = 110
};

/* A caller or a callee, as listed in the entry with the number ENTRY.  */
struct listed_arc
{
  struct row_name other;
  uint64_t calls;
  size_t entry;
};

/* A flat profile or a call graph.  It points into the text.  */
struct report_table
{
  bool is_flat;
  bool is_explained;            /* gprof's explanation follows the rows.  */
  size_t first_line, last_line; /* Of the heading, and of the last row.  */

  struct text_range unit; /* Empty for time.  */
  double scale;           /* Seconds or events for a printed 1.  */
  double per_call_scale;  /* Seconds for a 1 in the averages; 0 if unknown.  */
  double sample_size;     /* As printed, or 0.  */
  double stated_total;    /* From the granularity line, or 0.  */

  VECTOR (struct row) rows; /* Of a call graph: the primary lines.  */
  VECTOR (struct listed_arc) callers, callees;
  char *cut;          /* As in struct text_report.  */
  bool lacks_entries; /* A call graph refers to entries that it lacks.  */

  /* The bounds that the figures put on the total, after report_check.  */
  double least_total, most_total;
};

void report_table_deinit (struct report_table *table);

/* Advance IN to the first row of the next table, and fill the zeroed TABLE
   from its heading.  Return false if there is no further table.  */
bool report_table_find (struct report_table *table, struct line_scanner *in);

struct error *report_table_read (struct report_table *table,
                                 struct line_scanner *in,
                                 struct reading *reading);

/* Fail if the figures of TABLE contradict each other.  Mark it as cut if it
   refers to rows that it lacks.  */
struct error *report_check (struct report_table *table);

enum table_relation
{
  ONE_REPORT,
  TWO_REPORTS,
  GRAPH_IS_PARTIAL
};

/* Compare two checked tables.  For ONE_REPORT, this sets the partners of
   their rows.  Doubts go to WARNINGS.  */
enum table_relation report_compare (struct report_table *flat,
                                    struct report_table *graph,
                                    text_list *warnings);

/* Fill the empty RECORDING from the tables of one report, of which one may be
   zeroed.  Unless RATE is 0, it replaces the report's sampling rate.  */
void report_record (const struct report_table *flat,
                    const struct report_table *graph, double rate,
                    struct recording *recording);

#endif
