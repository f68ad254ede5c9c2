/* The calls that a forked child's profile only repeats.  An equal count in
   parent and child is no proof, as both may have made the calls after the
   fork.  The samples and the place of the fork settle it for some arcs.  */

#ifndef GP_GMON_CONVERT_INHERITED_CALLS_H
#define GP_GMON_CONVERT_INHERITED_CALLS_H

#include "convert/fork_sites.h"

/* Remove from CHILD the arcs whose calls were all made before it was forked
   from PARENT.  Each has one histogram.  */
void inherited_calls_remove (struct recording *child,
                             const struct recording *parent,
                             struct fork_sites *sites);

#endif
