/* A profile's bytes, read once.  Some formats leave details to the processor
   that wrote them, so the bytes are parsed for each kind of program that they
   are tried with.  */

#ifndef GP_GMON_INPUT_PROFILE_FILE_H
#define GP_GMON_INPUT_PROFILE_FILE_H

#include "base/bytebuf.h"
#include "input/input.h"
#include "model/image.h"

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

#endif
