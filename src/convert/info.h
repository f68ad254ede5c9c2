/* Reading a profile to describe it, without converting it.  */

#ifndef GP_GMON_CONVERT_INFO_H
#define GP_GMON_CONVERT_INFO_H

#include "convert/context.h"

/* How one recording fits the program.  */
struct info_fit
{
  char *objection; /* NULL if it fits.  */
  uint64_t bias;
};

struct info
{
  const char *profile;
  const struct image *image; /* NULL if no program was given.  */
  recording_list recordings;
  VECTOR (struct info_fit)
  fits; /* For each recording, if there is an image.  */
};

/* Fill the zeroed INFO.  PROGRAM and SYMBOLS may be NULL.  */
struct error *info_init (struct info *info, struct context *context,
                         const char *profile, const char *program,
                         const char *symbols);
void info_deinit (struct info *info);

#endif
