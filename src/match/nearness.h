/* How near a program lies to a profile, which decides between equal fits.  */

#ifndef GP_GMON_MATCH_NEARNESS_H
#define GP_GMON_MATCH_NEARNESS_H

#include <stddef.h>

struct nearness
{
  size_t distance;     /* In folders, up and then down.  */
  size_t shared_names; /* Of those folders, as in runs/2025, builds/2025.  */
};

struct nearness nearness_between (const char *profile, const char *program);

/* Return a negative number if A is nearer than B.  Folders with a shared name
   do not count.  */
int nearness_compare (struct nearness a, struct nearness b);

#endif
