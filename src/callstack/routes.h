/* The ways by which a member of a cycle may have been reached, each as likely
   as the call counts make it.  A function may appear on a route repeatedly. */

#ifndef GP_GMON_CALLSTACK_ROUTES_H
#define GP_GMON_CALLSTACK_ROUTES_H

#include "callstack/cycles.h"

/* Routes are numbered from ROUTE_FIRST, each after its parent.  */
typedef uint32_t route_uid;

enum
{
  ROUTE_EMPTY,
  ROUTE_FIRST
};

/* The last step of a route.  The outermost step enters the cycle, or has the
   edge NO_ADDRESS if nothing does.  */
struct route_step
{
  uint64_t edge; /* An index into the graph's edges.  */
  route_uid parent, uid;
};

struct routes
{
  const struct cycle *cycle;
  htab_t table;                       /* Owns the steps.  */
  VECTOR (struct route_step *) steps; /* By number.  */
  struct stop *stops;                 /* For each member.  */
  VECTOR (struct choice) choices;
};

/* IMAGE, which may be NULL, has the code of the graph's nodes.  */
void routes_init (struct routes *routes, const struct cycle *cycle,
                  const struct image *image);
void routes_deinit (struct routes *routes);

/* Return the likeliest route to MEMBER.  These routes form a tree.  */
route_uid routes_likeliest (const struct routes *routes, uint32_t member);

/* Return a route to MEMBER.  Successive draws spread evenly over the choices
   at each step; they are the same in every run.  */
route_uid routes_draw (struct routes *routes, uint32_t member);

#endif
