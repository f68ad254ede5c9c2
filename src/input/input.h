/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Profiles in every supported format, told apart by their content.  */

#ifndef GP_GMON_INPUT_INPUT_H
#define GP_GMON_INPUT_INPUT_H

#include "input/hints.h"
#include "model/image.h"
#include "model/recording.h"

/* Append a checked and normalised recording for each process in DATA.  Errors
   name no file, and the date is set only if the data holds one.  */
struct error *input_parse (const unsigned char *data, size_t size,
                           const struct input_hints *hints,
                           recording_list *recordings);

/* Whether HEAD, the first bytes of a file, could start a profile.  */
bool input_has_signature (const struct bytebuf *head);

/* Given that, whether the regular file PATH claims to be a profile, valid or
   not.  A weak signature makes this read all of it.  */
bool input_confirms_signature (const char *path, const struct bytebuf *head);

/* Both of those.  */
bool input_is_profile (const char *path);

/* Fail, listing the choices, unless NAME is a value for --format.  */
struct error *input_check_format (const char *name);

/* A profile's bytes, read once.  Some formats leave details to the processor
   that wrote them, so the bytes are parsed for each kind of program that they
   are tried with.  */
struct profile_file
{
  const char *path;
  int64_t date; /* Of its last change; 0 for a pipe.  */
  struct stat status;
  struct bytebuf bytes;
  struct input_hints hints;
  struct map parsed; /* From a target to its recordings.  */
};

/* Fill the zeroed FILE from SOURCE, which is "-" for standard input.  PATH is
   what it is called, and outlives FILE.  Compression is undone.  */
struct error *profile_file_read (struct profile_file *file, const char *source,
                                 const char *path,
                                 const struct input_hints *hints);
void profile_file_deinit (struct profile_file *file);

/* Give a recording for each process, as PROGRAM would have written them.
   PROGRAM may be NULL.  The result belongs to FILE.  Errors name the file.  */
struct error *profile_file_parse (struct profile_file *file,
                                  const struct image *program,
                                  recording_list **recordings);

/* gprof's text reports have no signature at their start.  */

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
