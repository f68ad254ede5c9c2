/* One conversion: a program and its profiles to an experiment and exports.  */

#ifndef GP_GMON_CONVERT_CONVERT_H
#define GP_GMON_CONVERT_CONVERT_H

#include "convert/destination.h"
#include "export/export.h"

struct job
{
  char *const *operands; /* [EXE [PROFILE...]]  */
  size_t operand_count;
  const char *symbols;    /* Or NULL.  */
  const char *experiment; /* NULL if none is wanted.  */
  enum naming naming;
  const char *exports[EXPORT_COUNT];
};

struct outcome
{
  char *experiment; /* The name that it got.  */
  struct totals totals;
  text_list warnings;
};

void outcome_deinit (struct outcome *outcome);

/* After a failure, nothing has been created or changed.  */
struct error *convert (struct context *context, const struct job *job,
                       struct outcome *outcome);

#endif
