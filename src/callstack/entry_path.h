/* The entry path of a cycle: the one chain of calls that started its main
   loop's long invocation.  */

#ifndef GP_GMON_CALLSTACK_ENTRY_PATH_H
#define GP_GMON_CALLSTACK_ENTRY_PATH_H

#include "callstack/cycles.h"

typedef VECTOR (const struct edge *) edge_list;

/* Fill the empty ENTRY_PATH with edges from the member MAIN_LOOP upwards; the
   last one enters CYCLE.  It stays empty if nothing does.  IMAGE may be NULL.
 */
void entry_path_find (const struct cycle *cycle, uint32_t main_loop,
                      const struct image *image, edge_list *entry_path);

#endif
