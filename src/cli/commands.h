/* The three things that gp-gmon does.  Each prints its own results and
   failures, and returns whether all went well.  */

#ifndef GP_GMON_CLI_COMMANDS_H
#define GP_GMON_CLI_COMMANDS_H

#include "cli/options.h"

typedef bool command (struct context *context, const struct options *options);

command command_convert, command_batch, command_info;

#endif
