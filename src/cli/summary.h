/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a conversion shows, on one screen: where the time goes, who asks for
   it, and the command that shows the rest.  */

#ifndef GP_GMON_CLI_SUMMARY_H
#define GP_GMON_CLI_SUMMARY_H

#include "convert/outputs.h"

/* Whether standard output gets the summary: if no output was named, or if it
   is a terminal and takes no export.  */
bool summary_is_wanted (const struct output_names *outputs);

/* Print the WARNINGS, and the summary if it is wanted.  EXPERIMENT is the name
 * that was really used, or NULL.  */
void summary_print (const struct table *table, const text_list *warnings,
                    const struct output_names *outputs,
                    const char *experiment);

#endif
