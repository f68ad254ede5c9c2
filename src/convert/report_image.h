/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The functions and source lines of gprof's reports, as one image.  */

#ifndef GP_GMON_CONVERT_REPORT_IMAGE_H
#define GP_GMON_CONVERT_REPORT_IMAGE_H

#include "model/line_table.h"
#include "model/name_image.h"
#include "model/recording.h"

/* A zeroed one has no reports.  */
struct report_image
{
  struct name_image names;
  struct map files, lines;       /* Each line has a byte of its function.  */
  VECTOR (struct line_row) rows; /* In the order of LINES.  */
  VECTOR (uint32_t) bytes_used; /* For each function; 0 if it has no lines.  */
  struct line_table table;
};

void report_image_deinit (struct report_image *reports);

/* Add the functions and lines of RECORDING, a report from the file that STATUS
   describes, and move its records to their addresses in the image.  */
void report_image_add (struct report_image *reports,
                       struct recording *recording, const struct stat *status);

/* Call this once, after the last report.  Return NULL if none had lines.  */
const struct line_table *report_image_lines (struct report_image *reports);

#endif
