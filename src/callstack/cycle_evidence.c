/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The evidence that call counts mislead in a cycle.

   Recursion: real stacks are shallow, so counts mislead if choosing callers by
   count would go round and round.

   A main loop: a few calls can enter a cycle and cause millions within it only
   if some member loops.  One long call of that member is then on nearly every
   stack, however many short ones it had.  */

#include <math.h>

#include "callstack/cycle_model.h"
#include "callstack/tuning.h"

/* Rise smoothly from 0 to 1, passing one half where VALUE is MIDPOINT.  */
static double
sigmoid (double value, double midpoint)
{
  return value * value / (value * value + midpoint * midpoint);
}

struct descent
{
  uint32_t member;
  const struct edge *next;
};

enum
{
  UNSEEN,
  ON_PATH,
  PLACED
};

/* Fill ORDER, callers first, by a depth-first search from an entry.  Return
   how many calls in a run are recursive: they lead to a member on the path. */
static double
order_members (const struct cycle *cycle, uint32_t *order)
{
  const struct adjacency *adjacency = cycle->adjacency;
  AUTO_FREE unsigned char *marks = XCNEWVEC (unsigned char, cycle->size);
  AUTO_FREE struct descent *path = XNEWVEC (struct descent, cycle->size);
  uint32_t unplaced = cycle->size, depth = 1,
           first = cycle->entries.count
                       ? cycle_member (cycle, cycle->entries.items[0]->callee)
                       : 0;
  double recursive_calls = 0;
  path[0] = (struct descent){ first, adjacency_edges (adjacency,
                                                      cycle->nodes[first]) };
  while (depth)
    {
      struct descent *top = &path[depth - 1];
      marks[top->member] = ON_PATH;
      if (top->next
          == adjacency_edges (adjacency, cycle->nodes[top->member] + 1))
        {
          marks[top->member] = PLACED;
          order[--unplaced] = path[--depth].member;
          continue;
        }
      const struct edge *edge = top->next++;
      uint32_t callee = cycle_member (cycle, edge->callee);
      if (callee == NOT_MEMBER || !edge_carries_time (edge))
        continue;
      /* An edge without calls could stand for any number of them.  */
      if (marks[callee] == ON_PATH)
        recursive_calls += edge->calls ? (double)edge->calls / adjacency->runs
                                       : RECURSIVE_CALLS_MIDPOINT;
      else if (marks[callee] == UNSEEN)
        path[depth++]
            = (struct descent){ callee,
                                adjacency_edges (adjacency, edge->callee) };
    }
  return recursive_calls;
}

/* STAY holds each member's chance of still being in the cycle after some laps.
   As callers come first, one pass adds one lap.  */
static void
add_lap (const struct cycle *cycle, const uint32_t *order, double *stay)
{
  for (const uint32_t *member = order; member < order + cycle->size; member++)
    {
      double sum = 0;
      FOR_EACH_CALLER (caller, cycle->adjacency, cycle->nodes[*member])
        {
          uint32_t above = cycle_member (cycle, caller->node);
          sum += above == NOT_MEMBER ? 0 : (double)caller->share * stay[above];
        }
      stay[*member] = sum / cycle_shares (cycle, *member);
    }
}

/* Move the WALKS at each member up by one lap.  Add to VISITS, unless that is
   NULL.  */
static void
move_walks (const struct cycle *cycle, const uint32_t *order, double *walks,
            double *visits)
{
  for (uint32_t i = cycle->size; i-- > 0;)
    {
      uint32_t member = order[i];
      double each = walks[member] / cycle_shares (cycle, member);
      FOR_EACH_CALLER (caller, cycle->adjacency, cycle->nodes[member])
        {
          uint32_t above = cycle_member (cycle, caller->node);
          if (above != NOT_MEMBER)
            walks[above] += each * (double)caller->share;
        }
      if (visits)
        visits[member] += walks[member];
      walks[member] = 0;
    }
}

/* Set each member's EVIDENCE of recursion, from 0 to 1.  Add to VISITS how
   often walks by count pass it, once they are under way.  */
static void
weigh_recursion (const struct cycle *cycle, double *evidence, double *visits)
{
  AUTO_FREE uint32_t *order = XNEWVEC (uint32_t, cycle->size);
  AUTO_FREE double *walks = XNEWVEC (double, cycle->size);
  double recursive_calls = order_members (cycle, order), *stay = evidence;
  for (uint32_t member = 0; member < cycle->size; member++)
    {
      stay[member] = 1;
      walks[member] = cycle_shares (cycle, member);
    }
  for (int lap = 0; lap < LAPS; lap++)
    {
      add_lap (cycle, order, stay);
      move_walks (cycle, order, walks, 2 * lap < LAPS ? NULL : visits);
    }
  for (uint32_t member = 0; member < cycle->size; member++)
    evidence[member] = sigmoid (stay[member], STAY_PROBABILITY_MIDPOINT)
                       * sigmoid (recursive_calls, RECURSIVE_CALLS_MIDPOINT);
}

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
      bytes += TABLE_SIZE_FRACTION * node_bytes (adjacency, edge->callee);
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
  return fmin (made / received - 1, MAX_ITERATIONS)
         * pow (units, BODY_EXPONENT);
}

void
cycle_evidence_weigh (const struct cycle *cycle, double *outward,
                      double *is_long)
{
  AUTO_FREE double *recursion = XNEWVEC (double, cycle->size);
  AUTO_FREE double *scores = XCNEWVEC (double, cycle->size);
  double best = 0;
  weigh_recursion (cycle, recursion, scores);
  for (uint32_t member = 0; member < cycle->size; member++)
    {
      double strength = loop_strength (cycle->adjacency, cycle->nodes[member]);
      is_long[member] = sigmoid (strength, STRENGTH_MIDPOINT);
      scores[member] *= strength * is_long[member];
      best = fmax (best, scores[member]);
    }
  for (uint32_t member = 0; member < cycle->size; member++)
    {
      is_long[member]
          *= best > 0 ? pow (scores[member] / best, RUNNER_UP_EXPONENT) : 0;
      is_long[member] *= LONG_CALL_PROBABILITY * recursion[member];
      outward[member] = OUTWARD_PROBABILITY * recursion[member];
    }
}
