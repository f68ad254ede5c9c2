/* The strongly connected components of a call graph, found in linear time.
   A component of more than one node is a cycle.  */

#ifndef GP_GMON_CALLSTACK_CYCLES_H
#define GP_GMON_CALLSTACK_CYCLES_H

#include "callstack/callers.h"

/* The nodes at ORDER[START] up to ORDER[END].  */
struct component
{
  uint32_t start, end;
};

struct cycles
{
  uint32_t *order; /* Every node, by component; callers' components first.  */
  struct component *component_of; /* For each node.  */
};

void cycles_init (struct cycles *cycles, const struct callers *callers);
void cycles_deinit (struct cycles *cycles);

static inline bool
component_is_cycle (struct component component)
{
  return component.end - component.start > 1;
}

/* Whether NODE, which may be NODE_OUTSIDE, belongs to COMPONENT.  */
static inline bool
component_has (const struct cycles *cycles, struct component component,
               uint32_t node)
{
  return node != NODE_OUTSIDE
         && cycles->component_of[node].start == component.start;
}

#endif
