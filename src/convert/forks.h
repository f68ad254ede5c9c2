/* A forked child's profile starts as a copy of its parent's, and gains calls
   but no samples.  This notices that among profiles that are added up.  */

#ifndef GP_GMON_CONVERT_FORKS_H
#define GP_GMON_CONVERT_FORKS_H

#include "model/image.h"
#include "model/recording.h"

/* A parent has all that its children have, so each recording is compared
   only with the one that has had the most samples so far.  */
struct fork_watch
{
  size_t count;
  bool program_forks;
  struct recording largest;
  char *largest_name;
  char *child_name, *parent_name; /* The first such pair, or NULL.  */
};

void fork_watch_deinit (struct fork_watch *watch);

/* RECORDING is normalised; this may take it over and leave it zeroed.  */
void fork_watch_add (struct fork_watch *watch, const struct image *image,
                     const char *name, struct recording *recording);

#endif
