#include "callstack/main_loop.h"

#include <math.h>

/* Calls within a cycle for each that enters; fewer need no main loop.  */
static const double LEAST_GROWTH = 64;

/* Calls from a site for each call of its function.  The least is proof of a
   loop; beyond the most, one loop is as plain as another.  */
static const double LEAST_TURNS = 1.25, MOST_TURNS = 512;

/* An interpreter's loop shows few turns, as its many short invocations dilute
   the long one, but its body is huge.  A body counts as further turns: its
   size in these units, up to the most, to the fourth power.  */
static const double BODY_UNIT = 4096, MOST_BODY_UNITS = 4;

static const double LEAST_EVIDENCE = 32;

/* The edges of one call site.  */
struct site
{
  double calls;
  double callee_bytes;
  uint32_t callees;
  bool stays_in_cycle;
};

static double
node_bytes (const struct cycle *cycle, uint32_t node)
{
  const struct span *span = &cycle->adjacency->graph->nodes.items[node];
  return (double)(span->end - span->start);
}

/* How much SITE, in NODE, looks like the main loop; 0 for not at all.  */
static double
site_score (const struct cycle *cycle, uint32_t node, const struct site *site)
{
  double calls = (double)cycle->adjacency->nodes[node].calls;
  if (!site->stays_in_cycle || calls == 0 || site->calls < LEAST_TURNS * calls)
    return 0;
  /* Functions that are dispatched from a table are cases of a switch.  */
  double body = node_bytes (cycle, node)
                + (site->callees > 1 ? site->callee_bytes : 0);
  double units = fmin (fmax (body / BODY_UNIT, 1), MOST_BODY_UNITS);
  double evidence = fmin (site->calls / calls, MOST_TURNS) * pow (units, 4);
  return evidence < LEAST_EVIDENCE ? 0 : evidence * site->calls;
}

static double
node_score (const struct cycle *cycle, uint32_t node)
{
  const struct edge *end = adjacency_edges (cycle->adjacency, node + 1);
  struct site site = { 0 };
  double best = 0;
  FOR_EACH_EDGE (edge, cycle->adjacency, node)
    {
      site.calls += (double)edge->calls;
      site.callee_bytes += node_bytes (cycle, edge->callee);
      site.callees++;
      site.stays_in_cycle
          |= edge_carries_time (edge)
             && cycle_member (cycle, edge->callee) != NOT_MEMBER;
      if (edge + 1 == end || edge[1].site != edge->site)
        {
          best = fmax (best, site_score (cycle, node, &site));
          site = (struct site){ 0 };
        }
    }
  return best;
}

/* Where calls went unrecorded, the rarest function is likeliest the top.  */
static uint32_t
least_called (const struct cycle *cycle)
{
  const struct adjacent *nodes = cycle->adjacency->nodes;
  uint32_t least = 0;
  for (uint32_t member = 1; member < cycle->size; member++)
    if (nodes[cycle->nodes[member]].shares < nodes[cycle->nodes[least]].shares)
      least = member;
  return least;
}

uint32_t
main_loop_find (const struct cycle *cycle)
{
  if (cycle->entering == 0)
    return least_called (cycle);
  if (cycle->inner < LEAST_GROWTH * cycle->entering)
    return NOT_MEMBER;
  uint32_t main_loop = NOT_MEMBER;
  double best = 0;
  for (uint32_t member = 0; member < cycle->size; member++)
    {
      double score = node_score (cycle, cycle->nodes[member]);
      if (score > best)
        {
          best = score;
          main_loop = member;
        }
    }
  return main_loop;
}
