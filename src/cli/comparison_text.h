/* A comparison on the terminal: the times that changed, the calls that
   changed, and the verdict.  */

#ifndef GP_GMON_CLI_COMPARISON_TEXT_H
#define GP_GMON_CLI_COMPARISON_TEXT_H

#include "report/verdict.h"

void comparison_print (const struct comparison *comparison,
                       const struct verdict *verdict);

#endif
