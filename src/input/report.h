/* Finding gprof's text reports by their content.  input_parse reads them.  */

#ifndef GP_GMON_INPUT_REPORT_H
#define GP_GMON_INPUT_REPORT_H

#include <stdbool.h>
#include <stddef.h>

#include "base/cursor.h"

enum
{
  /* The bytes that report_may_follow looks at.  */
  REPORT_PEEK_SIZE = 512,

  /* A search for reports need not look further into a file than this.  */
  REPORT_REACH = 4 << 20
};

/* Whether a file that starts with these bytes is text, in which a report could
   start anywhere.  */
bool report_may_follow (const unsigned char *start, size_t size);

/* Whether a report, valid or not, starts within these bytes of a file.  */
bool report_is_in (const unsigned char *start, size_t size);

/* The same for the regular file PATH, decompressed, up to REPORT_REACH.  */
bool report_is_file (const char *path);

#endif
