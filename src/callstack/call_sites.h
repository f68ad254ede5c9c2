/* From arcs, whose return addresses are rounded, to real call instructions. */

#ifndef GP_GMON_CALLSTACK_CALL_SITES_H
#define GP_GMON_CALLSTACK_CALL_SITES_H

#include "callstack/graph.h"
#include "program/machine/mcount.h"

struct ran_span
{
  uint64_t start;
  uint64_t calls;
};

/* The spans that a recording shows to have run, and how often each was called:
   the evidence for choosing between possible callers.  */
struct ran_functions
{
  const struct image *image;
  VECTOR (struct ran_span) spans;
};

void ran_functions_init (struct ran_functions *ran,
                         const struct recording *recording,
                         const struct image *image, const struct graph *graph);
void ran_functions_deinit (struct ran_functions *ran);

/* How often the span at ADDRESS was called.  That is 1 if it ran but no call
   was recorded, and 0 if nothing shows that it ran.  */
uint64_t ran_functions_calls (const struct ran_functions *ran,
                              uint64_t address);

/* An edge whose ends are still addresses.  */
struct link
{
  uint64_t site;   /* Or ARC_FROM_OUTSIDE.  */
  uint64_t callee; /* The start of its span.  */
  uint64_t calls, share;
};

typedef VECTOR (struct link) link_list;

/* Append links that hold every call of RECORDING.  Return the number of calls
   that get no caller, because the code has no call where their arcs start.  */
uint64_t call_sites_resolve (const struct recording *recording,
                             const struct ran_functions *ran,
                             struct code_cache *cache, link_list *links);

/* Return the operand of the calls to mcount, or 0 if the arcs show none.  */
uint64_t call_sites_mcount (const struct recording *recording,
                            struct code_cache *cache,
                            struct code_reader *code);

#endif
