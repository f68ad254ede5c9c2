/* The functions of a report, put together from the rows that name them.  */

#ifndef GP_GMON_INPUT_REPORT_FUNCTIONS_H
#define GP_GMON_INPUT_REPORT_FUNCTIONS_H

#include "input/report_tables.h"

/* Fill the empty RECORDING with the functions, times and calls of TABLES.
   For RATE, see report_times_record.  */
void report_functions_record (const struct report_tables *tables, double rate,
                              struct recording *recording);

#endif
