#include "callstack/paths.h"

#include <math.h>

#include "base/sort.h"
#include "callstack/tuning.h"
#include "program/program.h"

void
paths_init (struct paths *paths, const struct cycle *cycle)
{
  *paths = (struct paths){ .cycle = cycle,
                           .to = XNEWVEC (struct path_end, cycle->size) };
  for (uint32_t member = 0; member < cycle->size; member++)
    paths->to[member] = (struct path_end){ .cost = INFINITY };
}

void
paths_deinit (struct paths *paths)
{
  free (paths->to);
  free (paths->order.items);
  free (paths->queue.items);
}

void
paths_offer (struct paths *paths, uint32_t member, const struct edge *via,
             double cost)
{
  struct path_end *end = &paths->to[member];
  if (cost >= end->cost)
    return;
  end->cost = cost;
  end->via = via;
  heap_push (&paths->queue, cost, member);
}

void
paths_offer_entries (struct paths *paths, edge_cost *cost, const void *context)
{
  const struct cycle *cycle = paths->cycle;
  for (uint32_t member = 0; member < cycle->size; member++)
    FOR_EACH_CALLER (caller, cycle->adjacency, cycle->nodes[member])
      if (cycle_member (cycle, caller->node) == NOT_MEMBER)
        {
          const struct edge *edge
              = adjacency_edge_of (cycle->adjacency, caller);
          paths_offer (paths, member, edge, cost (context, edge, member));
        }
}

void
paths_extend (struct paths *paths, edge_cost *cost, const void *context)
{
  const struct cycle *cycle = paths->cycle;
  while (paths->order.count < cycle->size && paths->queue.count)
    {
      uint32_t member = heap_pop (&paths->queue);
      struct path_end *end = &paths->to[member];
      if (end->rank)
        continue;
      VECTOR_PUSH (&paths->order, member);
      end->rank = (uint32_t)paths->order.count;
      FOR_EACH_EDGE (edge, cycle->adjacency, cycle->nodes[member])
        {
          uint32_t callee = cycle_member (cycle, edge->callee);
          if (edge->share && callee != NOT_MEMBER && !paths->to[callee].rank)
            paths_offer (paths, callee, edge,
                         end->cost + cost (context, edge, callee));
        }
    }
}

/* The main work is entered once, and on the way to it each function makes the
   next call about once for each of its own.  */
double
entry_path_cost (const void *context, const struct edge *edge, uint32_t callee)
{
  const struct cycle *cycle = context;
  double calls = (double)edge->calls;
  if (!edge->calls)
    return log (cycle_shares (cycle, callee) / (double)edge->share);
  if (cycle_member (cycle, edge->caller) == NOT_MEMBER)
    return COST_OF_REPEATED_ENTRY * (1 - cycle->adjacency->runs / calls);
  double received = (double)cycle->adjacency->nodes[edge->caller].calls;
  double ratio = log (calls / fmax (received, cycle->adjacency->runs));
  return COST_OF_STEP + COST_OF_MORE_CALLS * fmax (ratio, 0)
         + COST_OF_FEWER_CALLS * fmax (-ratio, 0);
}

static bool
is_once (const struct cycle *cycle, uint64_t calls)
{
  return calls && (double)calls < 2 * cycle->adjacency->runs;
}

/* Return the member that FUNCTION is, if it is called once.  */
static uint32_t
member_called_once (const struct cycle *cycle, const struct function *function)
{
  uint32_t node = graph_node_of (cycle->adjacency->graph, function);
  return node != NO_NODE
                 && is_once (cycle, cycle->adjacency->nodes[node].calls)
             ? cycle_member (cycle, node)
             : NOT_MEMBER;
}

/* Return the member whose address ENTRY's caller loads last before the call.
 */
static uint32_t
callback_of (const struct cycle *cycle, const struct image *image,
             const struct edge *entry)
{
  struct code_cache *cache = program_code (image);
  if (!cache || entry->caller == NODE_OUTSIDE
      || !is_once (cycle, entry->calls))
    return NOT_MEMBER;

  const reference_list *references = references_of (
      cache, cycle->adjacency->graph->nodes.items[entry->caller].function);
  uint32_t member = NOT_MEMBER;
  for (size_t i = VECTOR_RANK (references, site, entry->site);
       member == NOT_MEMBER && i-- > 0
       && entry->site - references->items[i].site <= ARGUMENT_REACH;)
    if (references->items[i].kind == REFERENCE_ADDRESS)
      member = member_called_once (cycle, references->items[i].target);
  return member;
}

static void
add_handover (struct entry_paths *entry, const struct edge *edge,
              uint32_t callback)
{
  const struct cycle *cycle = entry->paths.cycle;
  struct handover handover = { .callback = callback };
  CLEANUP (paths_deinit) struct paths paths;
  paths_init (&paths, cycle);
  paths_offer (&paths, cycle_member (cycle, edge->callee), edge, 0);
  paths_extend (&paths, entry_path_cost, cycle);
  for (uint32_t member = callback; member != NOT_MEMBER;
       member = paths_previous (&paths, member))
    VECTOR_PUSH (&handover.edges, paths.to[member].via);
  VECTOR_PUSH (&entry->handovers, handover);
  paths_offer (&entry->paths, callback, NULL, COST_OF_HANDOVER);
}

static void
find_handovers (struct entry_paths *entry, const struct image *image)
{
  const struct cycle *cycle = entry->paths.cycle;
  for (uint32_t member = 0; member < cycle->size; member++)
    FOR_EACH_CALLER (caller, cycle->adjacency, cycle->nodes[member])
      if (cycle_member (cycle, caller->node) == NOT_MEMBER
          && entry->handovers.count < MAX_HANDOVERS)
        {
          const struct edge *edge
              = adjacency_edge_of (cycle->adjacency, caller);
          uint32_t callback = callback_of (cycle, image, edge);
          if (callback != NOT_MEMBER
              && !entry_paths_handover (entry, callback))
            add_handover (entry, edge, callback);
        }
}

/* Where calls went unrecorded, the rarest function is likeliest the top.  */
static uint32_t
least_called (const struct cycle *cycle)
{
  uint32_t least = 0;
  for (uint32_t member = 1; member < cycle->size; member++)
    if (cycle_shares (cycle, member) < cycle_shares (cycle, least))
      least = member;
  return least;
}

void
entry_paths_init (struct entry_paths *entry, const struct cycle *cycle,
                  const struct image *image)
{
  *entry = (struct entry_paths){ .top = cycle->is_entered
                                            ? NOT_MEMBER
                                            : least_called (cycle) };
  paths_init (&entry->paths, cycle);
  if (entry->top != NOT_MEMBER)
    paths_offer (&entry->paths, entry->top, NULL, 0);
  if (image)
    find_handovers (entry, image);
  paths_offer_entries (&entry->paths, entry_path_cost, cycle);
  paths_extend (&entry->paths, entry_path_cost, cycle);
}

void
entry_paths_deinit (struct entry_paths *entry)
{
  paths_deinit (&entry->paths);
  VECTOR_FOR_EACH (handover, &entry->handovers)
    free (handover->edges.items);
  free (entry->handovers.items);
}

const struct handover *
entry_paths_handover (const struct entry_paths *entry, uint32_t member)
{
  VECTOR_FOR_EACH (handover, &entry->handovers)
    if (handover->callback == member)
      return handover;
  return NULL;
}
