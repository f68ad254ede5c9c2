/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The things that gp-gmon does.  Each prints its own results and failures.  */

#ifndef GP_GMON_CLI_COMMANDS_H
#define GP_GMON_CLI_COMMANDS_H

#include "cli/options.h"

#define DEFAULT_PROFILE "gmon.out"

/* Return whether all went well.  */
typedef bool command (struct context *context, const struct options *options);

command command_convert, command_batch, command_info;

/* Return the exit status.  */
int command_compare (struct context *context, const struct options *options);

#endif
