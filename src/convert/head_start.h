/* The work on a named program that does not depend on its profiles: copying
   its code, reading its lines and making its stand-in.  A single conversion
   has that done on other cores meanwhile.  The results wait in the context's
   caches, so the outputs are the same without it, and so are the errors.  */

#ifndef GP_GMON_CONVERT_HEAD_START_H
#define GP_GMON_CONVERT_HEAD_START_H

#include "convert/context.h"

/* Set CONTEXT and zero the rest.  It must then stay where it is.  */
struct head_start
{
  struct context *context;

  struct image sections;
  struct standin code;
  struct file_draft draft;

  const struct image *image;
  enum line_detail detail;
  bool wants_standin;
  struct background preparing;
};

/* Start to copy the code of the file PROGRAM for the path EXPERIMENT.  */
void head_start_copy (struct head_start *start, const char *program,
                      const char *experiment);

/* Start to read IMAGE's lines, and perhaps to make its stand-in.  */
void head_start_prepare (struct head_start *start, const struct image *image,
                         enum line_detail detail, bool wants_standin);

void head_start_deinit (struct head_start *start);

#endif
