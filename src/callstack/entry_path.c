/* One invocation leads to the next all along the entry path, so the best path
   is the one whose sites are used once for each call of their function.  */

#include "callstack/entry_path.h"

#include <math.h>

#include "base/sort.h"
#include "callstack/paths.h"
#include "machine/code.h"

enum
{
  /* How far before a call its arguments are looked for, and how far into a
     function it is worth decoding for that.  */
  ARGUMENT_REACH = 256,
  FURTHEST_SITE = 4096
};

/* How many times likelier an entry is to start the main work if it is used
   just once, and again if it also hands over a function.  */
static const double ODDS_OF_ONCE = 4, ODDS_OF_CALLBACK = 4;

static double
mismatch (const void *context, const struct edge *edge, uint32_t callee)
{
  const struct cycle *cycle = context;
  uint64_t calls = cycle->adjacency->nodes[edge->caller].calls;
  (void)callee;
  return calls && edge->calls
             ? fabs (log ((double)edge->calls / (double)calls))
             : 0;
}

static double
entry_cost (const struct edge *entry)
{
  return -log (entry->share == 1 ? ODDS_OF_ONCE : sqrt ((double)entry->share));
}

/* Return the member that starts at ADDRESS and is called once, if any.  */
static uint32_t
callback_at (const struct cycle *cycle, uint64_t address)
{
  const struct graph *graph = cycle->adjacency->graph;
  uint32_t rank = (uint32_t)VECTOR_RANK (&graph->nodes, start, address);
  if (!rank || graph->nodes.items[rank - 1].start != address
      || cycle->adjacency->nodes[rank - 1].calls != 1)
    return NOT_MEMBER;
  return cycle_member (cycle, rank - 1);
}

/* Interpreters run their main work as "protected_call (function)".  Return
   the member whose address ENTRY's caller loads just before it, if any.  */
static uint32_t
callback_of (const struct cycle *cycle, const struct image *image,
             const struct edge *entry)
{
  if (!image || entry->caller == NODE_OUTSIDE || entry->share != 1)
    return NOT_MEMBER;
  uint64_t offset
      = entry->site
        - cycle->adjacency->graph->nodes.items[entry->caller].start;
  if (offset > FURTHEST_SITE)
    return NOT_MEMBER;

  struct code_reader code;
  code_reader_init (&code, image);
  code_select (&code, entry->site - min_u64 (offset, ARGUMENT_REACH),
               entry->site);
  uint32_t latest = NOT_MEMBER;
  for (struct instruction found; code_next (&code, &found);)
    {
      uint32_t member = callback_at (cycle, found.target);
      if (found.kind == INSTRUCTION_OTHER && member != NOT_MEMBER)
        latest = member;
    }
  return latest;
}

/* Offer each entry, and each callback as a start of its own.  For the latter,
   leave in GIVERS the entry that handed it over.  */
static void
offer_entries (struct paths *paths, const struct image *image,
               const struct edge **givers)
{
  const struct cycle *cycle = paths->cycle;
  for (uint32_t member = 0; member < cycle->size; member++)
    FOR_EACH_CALLER (caller, cycle->adjacency, cycle->nodes[member])
      if (cycle_member (cycle, caller->node) == NOT_MEMBER)
        {
          const struct edge *entry
              = &cycle->adjacency->graph->edges.items[caller->edge];
          paths_offer (paths, member, entry, entry_cost (entry));
          uint32_t callback = callback_of (cycle, image, entry);
          if (callback == NOT_MEMBER)
            continue;
          givers[callback] = entry;
          paths_offer (paths, callback, NULL,
                       entry_cost (entry) - log (ODDS_OF_CALLBACK));
        }
}

/* Append the path to MEMBER, upwards.  Return the callback at which it
   starts, or NOT_MEMBER if it starts with an entry.  */
static uint32_t
follow (struct paths *paths, uint32_t member, edge_list *entry_path)
{
  paths_extend (paths, mismatch, paths->cycle);
  for (; member != NOT_MEMBER && paths->to[member].via;
       member = paths_previous (paths, member))
    VECTOR_PUSH (entry_path, paths->to[member].via);
  return member;
}

void
entry_path_find (const struct cycle *cycle, uint32_t main_loop,
                 const struct image *image, edge_list *entry_path)
{
  if (cycle->entering == 0)
    return;
  AUTO_FREE const struct edge **givers
      = XCNEWVEC (const struct edge *, cycle->size);
  CLEANUP (paths_deinit) struct paths lower = { 0 }, upper = { 0 };
  paths_init (&lower, cycle);
  offer_entries (&lower, image, givers);
  uint32_t callback = follow (&lower, main_loop, entry_path);
  if (callback == NOT_MEMBER)
    return;

  const struct edge *entry = givers[callback];
  paths_init (&upper, cycle);
  paths_offer (&upper, cycle_member (cycle, entry->callee), entry, 0);
  follow (&upper, callback, entry_path);
}
