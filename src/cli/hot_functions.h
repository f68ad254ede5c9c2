/* One screen that says where the time goes, and who asks for it.  */

#ifndef GP_GMON_CLI_HOT_FUNCTIONS_H
#define GP_GMON_CLI_HOT_FUNCTIONS_H

#include "report/table.h"

/* Print the functions that have most of TABLE's total, within WIDTH columns.
   Without samples none is hotter than another, so nothing is printed.  */
void hot_functions_print (const struct table *table, size_t width);

#endif
