/* What a conversion shows on a terminal: its totals, its hottest functions,
   and the command that shows the rest.  */

#ifndef GP_GMON_CLI_SUMMARY_H
#define GP_GMON_CLI_SUMMARY_H

#include "convert/outputs.h"

/* EXPERIMENT is the name that was really used, or NULL.  Nothing is printed if
   all the outputs went to standard output.  */
void summary_print (const struct table *table,
                    const struct output_names *outputs,
                    const char *experiment);

#endif
