/* From arcs, whose return addresses are rounded, to real call instructions. */

#ifndef GP_GMON_CALLSTACK_CALL_SITES_H
#define GP_GMON_CALLSTACK_CALL_SITES_H

#include "callstack/ran_functions.h"
#include "machine/code.h"

/* An edge whose ends are still addresses.  */
struct link
{
  uint64_t site;   /* Or ARC_FROM_OUTSIDE.  */
  uint64_t callee; /* The start of its span.  */
  uint64_t calls, share;
};

typedef VECTOR (struct link) link_list;

/* Append links that hold every call of RECORDING.  */
void call_sites_resolve (const struct recording *recording,
                         const struct ran_functions *ran, link_list *links);

/* Return a call to mcount, or one whose target is 0 if the arcs show none.  */
struct instruction call_sites_counting_call (const struct recording *recording,
                                             struct code_reader *code);

#endif
