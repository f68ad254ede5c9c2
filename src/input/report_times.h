/* A report's self times.  Each is rounded, so they need not add up to its
   total; this makes them do so.  */

#ifndef GP_GMON_INPUT_REPORT_TIMES_H
#define GP_GMON_INPUT_REPORT_TIMES_H

#include "input/report_tables.h"

/* The self time of ROW belongs to the function with this number.  */
struct timed_row
{
  const struct row *row;
  uint32_t function;
};

typedef VECTOR (struct timed_row) timed_row_list;

/* Give RECORDING a histogram that holds ROWS, and has the total of TABLES.
   Unless RATE is 0, it replaces the sampling rate that gprof went by.  */
void report_times_record (const struct report_tables *tables,
                          const timed_row_list *rows, double rate,
                          struct recording *recording);

#endif
