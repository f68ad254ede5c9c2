/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A comparison and its verdict, as JSON for scripts and as a page.  */

#ifndef GP_GMON_REPORT_EXPORT_COMPARISON_H
#define GP_GMON_REPORT_EXPORT_COMPARISON_H

#include "report/verdict.h"

/* This has only the functions that changed, in value or in calls.  */
json_object *comparison_as_json (const struct comparison *comparison,
                                 const struct verdict *verdict);

/* The page has every function, and a flame graph from each side's edges.  */
void comparison_write_page (const struct comparison *comparison,
                            const struct verdict *verdict,
                            struct name_cache *names, struct bytebuf *out);

#endif
