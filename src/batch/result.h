/* What a batch tells its caller about each profile.  */

#ifndef GP_GMON_BATCH_RESULT_H
#define GP_GMON_BATCH_RESULT_H

#include "convert/notes.h"

enum batch_status
{
  BATCH_CONVERTED,
  BATCH_CURRENT,
  BATCH_FAILED,
  BATCH_STATUS_COUNT
};

/* What became of one profile.  It is valid only during the report.  */
struct batch_result
{
  enum batch_status status;
  const char *profile;
  const char *experiment;    /* Unless it failed.  */
  const char *program;       /* If one was chosen.  */
  const struct notes *notes; /* If it was converted.  */
  const struct error *error; /* If it failed.  */
  size_t files_done, file_count;
};

/* Is called by one thread at a time.  */
typedef void batch_reporter (void *data, const struct batch_result *result);

#endif
