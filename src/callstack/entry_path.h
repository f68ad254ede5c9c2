/* The likeliest chains of calls from a cycle's entries to the long call of its
   main loop.  */

#ifndef GP_GMON_CALLSTACK_ENTRY_PATH_H
#define GP_GMON_CALLSTACK_ENTRY_PATH_H

#include "callstack/paths.h"

/* Interpreters run their main work as "protected_call (function)".  The counts
   cannot tell that call from others to the same place, but the code can.  */
struct handover
{
  uint32_t callback; /* The member whose address is handed over.  */
  VECTOR (const struct edge *) edges; /* From there up to the entry.  */
};

struct entry_paths
{
  struct paths paths;
  uint32_t top; /* Where the paths start if nothing enters, or NOT_MEMBER.  */
  VECTOR (struct handover) handovers;
};

/* IMAGE, which may be NULL, has the code of the graph's nodes.  */
void entry_paths_init (struct entry_paths *entry, const struct cycle *cycle,
                       const struct image *image);
void entry_paths_deinit (struct entry_paths *entry);

/* Return the handover that leads to MEMBER, or NULL.  */
const struct handover *entry_paths_handover (const struct entry_paths *entry,
                                             uint32_t member);

/* Minus the logarithm of the odds that an edge of CYCLE is on the path.  */
edge_cost entry_path_cost;

#endif
