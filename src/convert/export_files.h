/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Export files on their way to disk: staged first, and committed together
   with the experiment.  */

#ifndef GP_GMON_CONVERT_EXPORT_FILES_H
#define GP_GMON_CONVERT_EXPORT_FILES_H

#include "base/staging.h"
#include "report/export/export.h"

struct export_file
{
  const char *name; /* As the user gave it; NULL if this format is unwanted. */
  char *path;       /* The file to replace; NULL for a stream.  */
  struct stat status; /* Of what has that name; zero if nothing has.  */
  struct bytebuf content;
  const struct stat *readers; /* Of the sources in CONTENT; or NULL.  */
  struct staging staging;
  bool is_committed;
};

struct export_files
{
  struct export_file files[EXPORT_COUNT];
};

/* NAMES has a file name, "-" or NULL for each format.  Fail if one is among
   INPUTS, holds anything but an earlier export of its format, or lies in
   EXPERIMENT, which may be NULL.  */
struct error *export_files_init (struct export_files *exports,
                                 const char *const *names,
                                 const char *experiment,
                                 const text_list *inputs);

/* This removes all that was not committed.  */
void export_files_deinit (struct export_files *exports);

/* Whether an export goes to standard output, by whatever name.  */
bool export_files_use_stdout (const struct export_files *exports);

/* Encode in memory, which creates no file yet.  */
struct error *export_files_encode (struct export_files *exports,
                                   const struct table *table);

/* Write the temporary files, and then the streams, which cannot be staged.  */
struct error *export_files_stage (struct export_files *exports);

/* Rename the files into place.  After a failure, or if MORE_FOLLOWS and that
   fails, export_files_revert brings back what was there before.  */
struct error *export_files_commit (struct export_files *exports,
                                   bool more_follows);
void export_files_revert (struct export_files *exports);

#endif
