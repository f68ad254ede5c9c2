/* The flat profile and the call graph of a report, as rows that point into its
   text.  Whatever stands before, between or after them is passed over.  */

#ifndef GP_GMON_INPUT_REPORT_TABLES_H
#define GP_GMON_INPUT_REPORT_TABLES_H

#include "input/reader.h"
#include "input/report_line.h"

typedef VECTOR (struct row) row_list;

/* A caller or a callee, as the entry with the position ENTRY lists it.  */
struct listed_arc
{
  struct row_name other;
  uint64_t calls;
  size_t entry;
};

typedef VECTOR (struct listed_arc) listed_arc_list;

struct report_tables
{
  /* The lines on which the tables start and end; 0 for one that is absent. */
  size_t flat_start, flat_end, graph_start, graph_end;
  bool flat_is_explained; /* gprof's explanation follows it, so it is whole. */

  double sample_size;     /* 0 if it is not stated.  */
  double total;           /* The largest that is stated.  */
  struct text_range unit; /* Empty for seconds.  */

  row_list flat;
  row_list entries; /* Their primary lines.  */
  listed_arc_list callers, callees;
  char *cut; /* As in struct text_report.  */
};

void report_tables_deinit (struct report_tables *tables);

/* Fill the zeroed TABLES with the next report of IN, and leave IN at the one
   after it.  If there is none, TABLES stays without a table.  */
struct error *report_tables_read (struct report_tables *tables,
                                  struct line_reader *in,
                                  struct reading *reading);

#endif
