#include "callstack/main_loop.h"

#include <math.h>

#include "callstack/tuning.h"

static double
node_bytes (const struct adjacency *adjacency, uint32_t node)
{
  const struct span *span = &adjacency->graph->nodes.items[node];
  return (double)(span->end - span->start);
}

/* Functions that one site reaches through a pointer are like the cases of a
   switch.  */
static double
body_bytes (const struct adjacency *adjacency, uint32_t node)
{
  const struct edge *first = adjacency_edges (adjacency, node);
  const struct edge *end = adjacency_edges (adjacency, node + 1);
  double bytes = node_bytes (adjacency, node);
  for (const struct edge *edge = first; edge < end; edge++)
    if (edge->calls
        && ((edge > first && edge[-1].site == edge->site)
            || (edge + 1 < end && edge[1].site == edge->site)))
      bytes += SHARE_OF_TABLE * node_bytes (adjacency, edge->callee);
  return bytes;
}

/* An interpreter's loop shows few turns, as its many short calls dilute the
   long one, but its body is huge.  */
static double
loop_strength (const struct adjacency *adjacency, uint32_t node)
{
  double received = (double)adjacency->nodes[node].calls, made = 0;
  FOR_EACH_EDGE (edge, adjacency, node)
    made += (double)edge->calls;
  if (received == 0 || made <= received)
    return 0;
  double units = fmax (body_bytes (adjacency, node) / BODY_UNIT, 1);
  return fmin (made / received - 1, MOST_TURNS) * pow (units, BODY_POWER);
}

double *
main_loop_evidence (const struct cycle *cycle,
                    const struct recursion *recursion)
{
  AUTO_FREE double *scores = XNEWVEC (double, cycle->size);
  double *evidence = XNEWVEC (double, cycle->size), best = 0;
  for (uint32_t member = 0; member < cycle->size; member++)
    {
      double strength = loop_strength (cycle->adjacency, cycle->nodes[member]);
      evidence[member] = by_degrees (strength, TELLING_STRENGTH);
      scores[member] = strength * evidence[member] * recursion->visits[member];
      best = fmax (best, scores[member]);
    }
  for (uint32_t member = 0; member < cycle->size; member++)
    evidence[member] *= best > 0 ? pow (scores[member] / best, RIVALRY) : 0;
  return evidence;
}
