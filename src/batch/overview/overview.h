/* One page for a whole output tree.  It is made from what the tree holds and
   not from what this run did, so earlier runs and other processes count too.
   Failures leave no experiment, so the tree has a file that lists them.  */

#ifndef GP_GMON_BATCH_OVERVIEW_OVERVIEW_H
#define GP_GMON_BATCH_OVERVIEW_OVERVIEW_H

#include "base/text.h"

struct overview
{
  const char *tree, *file;
  text_list profiles; /* All that this run has dealt with...  */
  text_list causes;   /* ...and why each failed; empty if it did not.  */
};

/* Fill the zeroed OVERVIEW.  Fail early if FILE will not do.  It is NULL if no
   page is wanted; a list of failures from earlier runs is still kept true.  */
struct error *overview_init (struct overview *overview, const char *tree,
                             const char *file);
void overview_deinit (struct overview *overview);

/* Note what became of a profile.  FAILURE may be NULL.  */
void overview_add (struct overview *overview, const char *profile,
                   const struct error *failure);

/* Write the page, after a run that has dealt with all under the PATHS.  */
struct error *overview_finish (const struct overview *overview,
                               char *const *paths, size_t path_count);

#endif
