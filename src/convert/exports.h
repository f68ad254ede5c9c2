/* Export files on their way to disk: staged first, and committed together
   with the experiment.  */

#ifndef GP_GMON_CONVERT_EXPORTS_H
#define GP_GMON_CONVERT_EXPORTS_H

#include "base/staging.h"
#include "export/export.h"

struct export_file
{
  const char *name; /* As the user gave it; NULL if this format is unwanted. */
  char *path;       /* The file to replace; NULL for a stream.  */
  struct stat status; /* Of what has that name; zero if nothing has.  */
  struct bytebuf content;
  struct staging staging;
  bool is_committed;
};

struct exports
{
  struct export_file files[EXPORT_COUNT];
};

/* NAMES has a file name, "-" or NULL for each format.  Fail if one is among
   INPUTS, is any other program or profile, or lies in EXPERIMENT, which may be
   NULL.  */
struct error *exports_init (struct exports *exports, const char *const *names,
                            const char *experiment, const text_list *inputs);

/* This removes all that was not committed.  */
void exports_deinit (struct exports *exports);

/* Encode in memory, which creates no file yet.  */
struct error *exports_encode (struct exports *exports,
                              const struct profile *profile);

/* Write the temporary files, and then the streams, which cannot be staged.  */
struct error *exports_stage (struct exports *exports);

/* Rename the files into place.  After a failure, or if MORE_FOLLOWS and that
   fails, exports_revert brings back what was there before.  */
struct error *exports_commit (struct exports *exports, bool more_follows);
void exports_revert (struct exports *exports);

#endif
