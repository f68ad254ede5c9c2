/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a profile proves about the figures in its table.  */

#ifndef GP_GMON_REPORT_CERTAINTY_H
#define GP_GMON_REPORT_CERTAINTY_H

#include "report/call_tree.h"

/* Give FUNCTIONS, which have their inclusive values, their ranges and their
   unmeasured calls.  TREE holds their stacks, which add up to TOTAL.  */
void certainty_fill (struct function_list *functions,
                     const struct call_tree *tree,
                     const struct profile *profile, uint64_t total);

/* Add a note that names the largest estimates whose range is wide, if any.  */
void certainty_describe (const struct function_list *functions, uint64_t total,
                         note_list *notes);

#endif
