/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The file in which a batch's experiment says what it was made from.  Each
   line is a key, a space and a value, in this order:

     source          The profile's path, as the tree knows it.
     size, modified  Of the profile.
     content         A hash of it.  Version 2.0 had that only for the members
                     of containers, and 1.0 never.
     writer          The version of gp-gmon.  The options follow it.
     totals          Samples, calls and seconds.  Since 3.0.
     program         A hash of the build.  3.0 wrote "build" lines instead.
     bytes           The size and name of each file.  2.0 and 3.0 wrote "file"
                     lines with checksums, which are no longer used.
     end             Since 2.0.  */

#ifndef GP_GMON_BATCH_ORIGIN_H
#define GP_GMON_BATCH_ORIGIN_H

#include "experiment/experiment.h"
#include "model/recording.h"

/* What a file does not say, or no longer says after a crash, is zero.  */
struct origin
{
  char *source; /* It is printable.  */
  uint64_t size, content;
  struct timespec date;
  bool knows_build;        /* False for versions 1.0 and 2.0.  */
  char *options;           /* Whole lines.  Only if it knows its build.  */
  struct totals totals;    /* Likewise.  */
  uint64_t program;        /* 0 for a report, or for an empty profile.  */
  uint64_t code, build_id; /* Version 3.0's hashes, in place of PROGRAM.  */
  text_list files;         /* The values of the "bytes" lines.  */
  bool is_whole;

  /* These two are in the name of the experiment: NAME[.processP][.~N~].er.  */
  size_t process; /* 0 if the profile has only one.  */
  size_t earlier; /* N; 0 for the latest experiment of its profile.  */
};

/* Fill the zeroed ORIGIN from the experiment PATH, which is open as DIR.  If
   the file cannot be read, errno says why.  */
bool origin_read (struct origin *origin, int dir, const char *path);
void origin_deinit (struct origin *origin);

/* Whether two profiles of one path are the same run.  Their contents decide if
   both are known, and otherwise their sizes and dates.  */
bool origin_is_same_run (const struct origin *a, const struct origin *b);

/* Create the file in DIR, with the sizes of the files that are there.  */
struct error *origin_write (const struct origin *origin, int dir);

/* Set *IS_DAMAGED if a file in DIR is missing or has another size.  Files that
   were added make no difference.  On failure errno says why.  */
bool origin_check_files (const struct origin *origin, int dir,
                         bool *is_damaged);

/* Return the value for struct origin's PROGRAM.  IMAGE may be NULL.  */
uint64_t origin_hash_program (const struct image *image);

/* Whether IMAGE, which may be NULL, is the build that ORIGIN records.  */
bool origin_has_program (const struct origin *origin,
                         const struct image *image);

#endif
