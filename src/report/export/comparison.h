/* A comparison as JSON for scripts, and as a page.  REGRESSIONS has the
   reasons why it is over its threshold.  */

#ifndef GP_GMON_REPORT_EXPORT_COMPARISON_H
#define GP_GMON_REPORT_EXPORT_COMPARISON_H

#include "report/comparison.h"

/* This has only the functions that changed, in value or in calls.  */
json_object *comparison_as_json (const struct comparison *comparison,
                                 const text_list *regressions);

/* The page has every function, and a flame graph from each side's edges.  */
void comparison_write_page (const struct comparison *comparison,
                            const text_list *regressions, struct bytebuf *out);

#endif
