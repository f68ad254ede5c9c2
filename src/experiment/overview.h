/* The file "overview": resource usage at the start and at the end.  The viewer
   takes the experiment's duration and its statistics from it.  */

#ifndef GP_GMON_EXPERIMENT_OVERVIEW_H
#define GP_GMON_EXPERIMENT_OVERVIEW_H

#include "base/bytebuf.h"
#include "experiment/dialect.h"

#define OVERVIEW_FILE "overview"

void overview_write (const struct profile *profile,
                     const struct dialect *dialect, struct bytebuf *out);

#endif
