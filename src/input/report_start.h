/* Where the tables of a report start, among other text.  */

#ifndef GP_GMON_INPUT_REPORT_START_H
#define GP_GMON_INPUT_REPORT_START_H

#include "input/report_line.h"

enum report_table
{
  TABLE_NONE,
  TABLE_FLAT,
  TABLE_GRAPH
};

/* Whether TEXT has the start of a report.  */
bool report_starts_in (struct text_range text);

/* If LINE, which IN has just given, starts a table, leave IN before its first
   row.  */
enum report_table report_enter_table (struct text_range line,
                                      struct line_reader *in);

/* Leave IN before the next line of a call graph's entry, if one comes soon. */
bool report_skip_to_entry (struct line_reader *in);

#endif
