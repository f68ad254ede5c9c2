/* The trunk of a cycle: the one chain of calls that started its hub's long
   invocation.  */

#ifndef GP_GMON_CALLSTACK_TRUNK_H
#define GP_GMON_CALLSTACK_TRUNK_H

#include "callstack/cycles.h"

typedef VECTOR (const struct edge *) edge_list;

/* Fill the empty TRUNK with edges from the member HUB upwards; the last one
   enters CYCLE.  It stays empty if nothing does.  IMAGE may be NULL.  */
void trunk_find (const struct cycle *cycle, uint32_t hub,
                 const struct image *image, edge_list *trunk);

#endif
