/* Tar and zip files.  The members that a batch can use are copied to a private
   folder, under names that cannot lead out of it.  No link is ever created
   there.  */

#ifndef GP_GMON_BATCH_CONTAINER_H
#define GP_GMON_BATCH_CONTAINER_H

#include "batch/scan.h"

/* What to take out of a container.  */
enum
{
  TAKE_PROFILES = 1,
  TAKE_LIKELY_PROGRAMS = 2, /* Those that a C library's profile can be of.  */
  TAKE_OTHER_PROGRAMS = 4,
  TAKE_PROGRAMS = TAKE_LIKELY_PROGRAMS | TAKE_OTHER_PROGRAMS
};

struct copies_folder
{
  const char *path;
  int fd;
};

struct container
{
  const struct found_file *source;
  const struct copies_folder *copies;
  size_t number; /* Different for each container that shares that folder.  */
  bool has_more_programs; /* Than have been taken out, perhaps.  */
  bool was_read;          /* In this run, and without a failure.  */
};

/* Read CONTAINER and those inside it once, and add to FOUND the members that
   are WANTED.  A member's path is the container's, followed by its name.  */
struct error *container_unpack (struct container *container, unsigned wanted,
                                const struct context *context,
                                struct scan *found);

#endif
