/* Reports have no program, so they bring an image of their own: the names of
   their functions, with no file, code or lines.  Several reports share one, in
   which equal names have equal addresses.  */

#ifndef GP_GMON_CONVERT_REPORT_SUM_H
#define GP_GMON_CONVERT_REPORT_SUM_H

#include "model/image.h"
#include "model/recording.h"

/* A zeroed sum has no reports.  */
struct report_sum
{
  struct name_table functions;
  struct image image;
};

void report_sum_deinit (struct report_sum *sum);

/* Add the functions of RECORDING, a report from the file that STATUS
   describes, to the image, and move its records to their addresses there.  */
void report_sum_add (struct report_sum *sum, struct recording *recording,
                     const struct stat *status);

/* Add to HEADER what a reader should know of COUNT reports with TOTALS.  */
void report_sum_describe (const struct totals *totals, uint32_t count,
                          text_list *header);

#endif
