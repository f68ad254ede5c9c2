/* Pieces that the compiler split from a function, which no arc leads to:
   NAME.cold, reached by a jump, and NAME._omp_fn.N, run by the OpenMP
   library.  */

#ifndef GP_GMON_CALLSTACK_SPLIT_FUNCTIONS_H
#define GP_GMON_CALLSTACK_SPLIT_FUNCTIONS_H

#include "callstack/call_sites.h"

/* Append a link from its parent to each part in GRAPH, and set the share of
   any other link into that part to 0.  Return whether there is any part.  */
bool split_functions_link (const struct graph *graph,
                           const struct ran_functions *ran,
                           struct code_cache *cache, link_list *links);

#endif
