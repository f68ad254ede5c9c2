/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "callstack/possible_calls.h"

struct handlers
{
  const reference_list *installer; /* The latest one's code, or NULL.  */
  bool are_named;
};

struct explorer
{
  struct possible_calls *found;
  const struct graph *graph;
  const struct image *image;
  struct recorded_run *run;
  uint32_t *vertex_of_node; /* VERTEX_ROOT if none.  */
  size_t explored;
  uint64_t budget;

  /* The vertex for all the callers that leave no arc, such as libraries; or
     VERTEX_ROOT as long as no call leads to one.  It calls the functions that
     are exposed: those that are exported, or whose address is taken.  */
  uint32_t library;
  VECTOR (const struct function *) exposed;
  size_t linked;  /* How many of the exposed functions it calls so far.  */
  bool may_pause; /* The program can switch counting off.  */
  bool has_pointer_outside;    /* Code outside the range calls through one.  */
  struct handlers handlers[2]; /* For signals, and for exit.  */
};

static bool
is_outside (const struct explorer *explorer, const struct function *function)
{
  return profiled_range_misses (&explorer->run->range, function);
}

/* Whether a call to FUNCTION from the profiled range may be in no arc.  mcount
   also drops a call while another thread is counting one.  */
static bool
may_lose_arc (const struct explorer *explorer, const struct function *function)
{
  const struct recorded_run *run = explorer->run;
  return explorer->may_pause || !calls_are_counted (run, function)
         || (run->has_threads && run_use (run, function)->is_node);
}

static void
add_edge (struct explorer *explorer, uint32_t from, uint32_t to)
{
  struct possible_calls *found = explorer->found;
  /* Start-up code calls main once, and no pointer leads back there.  */
  if (to > VERTEX_EXIT && to < found->startup_end
      && !found->vertices.items[from].is_counted)
    return;

  if (from != VERTEX_ROOT && found->vertices.items[to].latest_caller == from)
    return;
  found->vertices.items[to].latest_caller = from;
  VECTOR_PUSH (&found->graph.edges,
               (struct edge){ .share = 1, .caller = from, .callee = to });
}

/* Add a call to the vertex *TO, which is made first if it is VERTEX_ROOT.  */
static struct vertex *
add_call_to (struct explorer *explorer, uint32_t from, uint32_t *to,
             const struct function *function, uint32_t node)
{
  struct possible_calls *found = explorer->found;
  if (*to == VERTEX_ROOT)
    {
      *to = (uint32_t)found->vertices.count;
      if (node != NO_NODE)
        explorer->vertex_of_node[node] = *to;
      if (function)
        run_use (explorer->run, function)->vertex = *to;
      VECTOR_PUSH (&found->vertices,
                   (struct vertex){ function, node, .dominator = from });
    }
  add_edge (explorer, from, *to);
  return &found->vertices.items[*to];
}

static struct vertex *
add_call (struct explorer *explorer, uint32_t from,
          const struct function *function)
{
  uint32_t *to = &run_use (explorer->run, function)->vertex;
  return add_call_to (explorer, from, to, function,
                      *to ? NO_NODE
                          : graph_node_of (explorer->graph, function));
}

static void
add_call_to_node (struct explorer *explorer, uint32_t from, uint32_t node)
{
  add_call_to (explorer, from, &explorer->vertex_of_node[node],
               explorer->graph->nodes.items[node].function, node);
}

static void
add_call_to_library (struct explorer *explorer, uint32_t from)
{
  add_call_to (explorer, from, &explorer->library, NULL, NO_NODE);
}

static void
expose (struct explorer *explorer, const struct function *function)
{
  if (!function || run_use (explorer->run, function)->is_exposed)
    return;
  run_use (explorer->run, function)->is_exposed = true;
  VECTOR_PUSH (&explorer->exposed, function);
}

/* Whether the budget rules out FUNCTION, which then stays without a vertex. */
static bool
stays_unread (struct explorer *explorer, const struct function *function)
{
  bool is_unread = !explorer->budget && !is_outside (explorer, function)
                   && !run_use (explorer->run, function)->is_node;
  explorer->found->has_unread_code |= is_unread;
  return is_unread;
}

/* A tail call keeps the library's return address, so it leaves no arc.  */
static void
link_exposed (struct explorer *explorer, const struct function *function)
{
  if (stays_unread (explorer, function))
    return;
  add_call (explorer, explorer->library, function);
  const reference_list *references
      = references_of (explorer->run->cache, function);
  VECTOR_FOR_EACH (reference, references)
    if (reference->kind == REFERENCE_JUMP)
      expose (explorer, reference->target);
}

/* Add the edges and the callbacks whose sites are in [START, LAST].  */
static void
follow_sites (struct explorer *explorer, uint32_t from, uint64_t start,
              uint64_t last)
{
  const struct graph *graph = explorer->graph;
  const struct recorded_run *run = explorer->run;
  for (size_t i = VECTOR_RANK (&graph->edges, site, last);
       i-- > 0 && graph->edges.items[i].site >= start;)
    if (!edge_is_false (&graph->edges.items[i]))
      add_call_to_node (explorer, from, graph->edges.items[i].callee);
  for (size_t i = VECTOR_RANK (&run->callbacks, site, last);
       i-- > 0 && run->callbacks.items[i].site >= start;)
    {
      const struct callback *callback = &run->callbacks.items[i];
      if (callback->is_local || explorer->image->has_libraries)
        add_call (explorer, callback->is_local ? from : VERTEX_UNKNOWN,
                  callback->function);
    }
}

/* FROM calls FUNCTION from outside the range, or from the C library.  Its tail
   calls keep that return address, so they leave no arc either.  */
static void
follow_from_outside (struct explorer *explorer, uint32_t from,
                     const struct function *function)
{
  AUTO_VECTOR VECTOR (const struct function *) callees = { 0 };
  VECTOR_PUSH (&callees, function);
  while (callees.count)
    {
      function = callees.items[--callees.count];
      struct vertex *callee = add_call (explorer, from, function);
      callee->has_outside_caller |= from > VERTEX_EXIT;
      if (callee->jumps_followed_for == from + 1)
        continue;
      callee->jumps_followed_for = from + 1;
      const reference_list *references
          = references_of (explorer->run->cache, function);
      VECTOR_FOR_EACH (jump, references)
        if (jump->kind == REFERENCE_JUMP && jump->target)
          VECTOR_PUSH (&callees, jump->target);
    }
}

/* The handlers that a function installs are those whose addresses it takes.
   They run under ABOVE, and not under that function.  */
static void
install_handlers (struct explorer *explorer, uint32_t above,
                  const reference_list *references)
{
  struct handlers *handlers = &explorer->handlers[above == VERTEX_EXIT];
  if (handlers->installer == references)
    return;
  handlers->installer = references;
  VECTOR_FOR_EACH (reference, references)
    if (reference_is_address (reference))
      {
        handlers->are_named = true;
        if (!stays_unread (explorer, reference->target))
          follow_from_outside (explorer, above, reference->target);
      }
}

/* REFERENCE is one of REFERENCES.  A library function whose address is only
   loaded may be called from anywhere.  */
static void
follow_library (struct explorer *explorer, uint32_t from,
                const reference_list *references,
                const struct reference *reference)
{
  enum callback_time time = libraries_callback_time (explorer->run, reference);
  if (!reference_is_branch (reference))
    from = VERTEX_UNKNOWN;
  if (time == CALLS_THE_STORED)
    add_edge (explorer, from, VERTEX_EXIT);
  else if (time == CALLS_AT_EXIT || time == CALLS_ON_EVENT)
    install_handlers (explorer,
                      time == CALLS_AT_EXIT ? VERTEX_EXIT : VERTEX_ROOT,
                      references);
  else if (time != CALLS_NEVER)
    add_call_to_library (explorer, from);
}

/* Whether the address that is taken at SITE goes to a library function that
   keeps no pointer to it, and nowhere else.  If two addresses are loaded for
   one call, one of them is for something else.
 */
static bool
is_confined (const struct recorded_run *run, uint64_t site)
{
  const struct callback *all = run->callbacks.items;
  size_t rank = VECTOR_RANK (&run->callbacks, site, site);
  if (!rank || all[rank - 1].site != site || !all[rank - 1].is_local)
    return false;
  const struct reference *call = all[rank - 1].receiver;
  return !call
         || ((rank < 2 || all[rank - 2].receiver != call)
             && (rank == run->callbacks.count || all[rank].receiver != call));
}

/* Whether FUNCTION, whose address is taken, may have calls that are in no arc
   although no library was handed it.  */
static bool
may_miss_calls (const struct explorer *explorer,
                const struct function *function)
{
  const struct recorded_run *run = explorer->run;
  return may_lose_arc (explorer, function)
         || (run->image->has_libraries
             && !run_use (run, function)->has_pointer_arc);
}

static void
follow_address (struct explorer *explorer, const struct reference *reference)
{
  struct recorded_run *run = explorer->run;
  if (is_confined (run, reference->site))
    return;
  expose (explorer, reference->target);
  if (!stays_unread (explorer, reference->target)
      && may_miss_calls (explorer, reference->target))
    add_call (explorer, VERTEX_UNKNOWN, reference->target);
}

/* Add the call that BRANCH makes, if it may have left no arc.  Return false if
   it cannot be followed.  */
static bool
follow_branch (struct explorer *explorer, uint32_t from,
               const struct reference *branch)
{
  struct recorded_run *run = explorer->run;
  const struct function *target = branch->target;
  bool is_recorded = profiled_range_holds (&run->range, branch->site);
  if (!target && branch->import && branch->operand)
    return true;
  if (!target)
    {
      /* A jump may lead into the middle of a function's cold part.  */
      target = run->range.count
                   ? image_function_at (explorer->image, branch->operand)
                   : NULL;
      if (is_outside (explorer, target))
        add_call (explorer, from, target);
      else if (!is_recorded && !target)
        add_call_to_library (explorer, from);
      explorer->has_pointer_outside
          |= !is_recorded && branch->kind == REFERENCE_CALL;
      return false;
    }
  if (!is_recorded)
    follow_from_outside (explorer, from, target);
  else if (stays_unread (explorer, target))
    return target->kind == FUNCTION_STUB;
  else if (may_lose_arc (explorer, target))
    add_call (explorer, from, target);
  return true;
}

/* A tail call through a pointer keeps the return address of the library that
   called FUNCTION, so it leaves no arc.  */
static bool
may_jump_for_library (const struct recorded_run *run,
                      const struct function *function,
                      const struct reference *jump)
{
  return jump->kind == REFERENCE_JUMP && !jump->target && !jump->import
         && run->image->has_libraries
         && run_use (run, function)->is_called_back
         && !image_function_at (run->image, jump->operand);
}

/* Add what FUNCTION's code shows and no arc could.  Return whether it also has
   a branch that cannot be followed.  */
static bool
follow_code (struct explorer *explorer, uint32_t from,
             const struct function *function)
{
  struct recorded_run *run = explorer->run;
  const reference_list *references = references_of (run->cache, function);
  bool is_open = !run->cache->set->finds_indirect_jumps;
  VECTOR_FOR_EACH (reference, references)
    {
      if (run->mcount && reference->operand == run->mcount)
        continue;
      follow_library (explorer, from, references, reference);
      if (may_jump_for_library (run, function, reference))
        add_call_to_library (explorer, from);
      if (reference_is_address (reference))
        follow_address (explorer, reference);
      else if (reference_is_branch (reference))
        is_open |= !follow_branch (explorer, from, reference);
    }
  return is_open;
}

/* The code of a node has been read already.  Other code is on the budget.  */
static bool
can_read (struct explorer *explorer, const struct vertex *vertex)
{
  if (!vertex->function || !explorer->run->cache->set)
    return false;
  uint64_t size = vertex->function->end - vertex->function->start;
  if (vertex->node != NO_NODE || is_outside (explorer, vertex->function))
    return true;
  explorer->budget -= min_u64 (explorer->budget, size);
  return explorer->budget > 0;
}

/* Code that is not read may call a library.  If it is outside the range, it
   may also call anything that ran.  */
static void
follow_unread (struct explorer *explorer, uint32_t from,
               const struct function *function)
{
  explorer->found->has_unread_code = true;
  add_edge (explorer, from, VERTEX_UNKNOWN);
  if (!is_outside (explorer, function))
    return;
  add_call_to_library (explorer, from);
  if (!explorer->has_pointer_outside)
    VECTOR_FOR_EACH (node, &explorer->graph->nodes)
      expose (explorer, node->function);
  explorer->has_pointer_outside = true;
}

/* The callers of a stub, or of atexit, stand for what is behind it.  glibc's
   start-up code installs only the function that writes the profile.  */
static bool
is_library_glue (const struct explorer *explorer,
                 const struct function *function)
{
  return function
         && (function->kind == FUNCTION_STUB
             || (explorer->image->has_libraries
                 && (strcmp (function->name, "atexit") == 0
                     || strcmp (function->name, "__gmon_start__") == 0)));
}

static void
explore_vertex (struct explorer *explorer, uint32_t from)
{
  struct vertex vertex = explorer->found->vertices.items[from];
  const struct function *function = vertex.function;
  if (from == explorer->library)
    add_edge (explorer, from, VERTEX_UNKNOWN);
  else if (is_library_glue (explorer, function))
    ;
  else if (can_read (explorer, &vertex))
    {
      if (follow_code (explorer, from, function))
        add_edge (explorer, from, VERTEX_UNKNOWN);
    }
  else if (!function_is_profiler (function))
    follow_unread (explorer, from, function);

  if (vertex.node != NO_NODE)
    {
      const struct span *span = &explorer->graph->nodes.items[vertex.node];
      explorer->found->vertices.items[from].is_counted
          = calls_are_counted (explorer->run, function);
      follow_sites (explorer, from, span->start, span->end - 1);
    }
  else if (function)
    follow_sites (explorer, from, function->start, function->end - 1);
}

static void
explore (struct explorer *explorer)
{
  for (;;)
    if (explorer->explored < explorer->found->vertices.count)
      explore_vertex (explorer, (uint32_t)explorer->explored++);
    else if (explorer->library && explorer->linked < explorer->exposed.count)
      link_exposed (explorer, explorer->exposed.items[explorer->linked++]);
    else
      return;
}

/* Those that ran come first, since the budget may not last for the others.  */
static void
explore_tables (struct explorer *explorer)
{
  struct recorded_run *run = explorer->run;
  const struct image *image = explorer->image;
  const bool *is_in_table = run->cache->is_in_table;
  VECTOR_FOR_EACH (node, &explorer->graph->nodes)
    if (is_in_table && node->function
        && is_in_table[node->function - image->functions.items])
      expose (explorer, node->function);
  for (size_t i = 0; is_in_table && i < image->functions.count; i++)
    {
      const struct function *function = &image->functions.items[i];
      if (!is_in_table[i])
        continue;
      if (!explorer->budget)
        {
          explorer->found->has_unread_code = true;
          break;
        }
      expose (explorer, function);
      if (may_miss_calls (explorer, function))
        add_call (explorer, VERTEX_UNKNOWN, function);
      explore (explorer);
    }
  VECTOR_FOR_EACH (symbol, &image->linkage.symbols)
    if (symbol->is_export && run->libraries.has_unknown)
      expose (explorer, exported_function (image, symbol));
  explore (explorer);
}

/* What ran and is still unreached has an unknown caller.  That is first sought
   above the functions that have no arc.  */
static void
explore_unreached (struct explorer *explorer)
{
  const struct graph *graph = explorer->graph;
  for (int is_last = 0; is_last < 2; is_last++)
    {
      for (uint32_t node = 0; node < graph->nodes.count; node++)
        if (explorer->vertex_of_node[node] == VERTEX_ROOT
            && (is_last
                || !calls_are_counted (explorer->run,
                                       graph->nodes.items[node].function)))
          add_call_to_node (explorer, VERTEX_UNKNOWN, node);
      explore (explorer);
    }
}

/* Code that was not read may call anything that does not count calls, anything
   outside the range, and a library.  */
static void
allow_for_unread_code (struct explorer *explorer)
{
  const struct graph *graph = explorer->graph;
  struct recorded_run *run = explorer->run;
  for (uint32_t node = 0; node < graph->nodes.count; node++)
    if (explorer->may_pause
        || !calls_are_counted (run, graph->nodes.items[node].function))
      add_call_to_node (explorer, VERTEX_UNKNOWN, node);
  if (run->range.count && run->cache->set)
    VECTOR_FOR_EACH (function, &explorer->image->functions)
      if (is_outside (explorer, function))
        add_call (explorer, VERTEX_UNKNOWN, function);
  if (run->libraries.some_call_back)
    add_call_to_library (explorer, VERTEX_UNKNOWN);
  explore (explorer);
}

/* A static program has an arc from the start-up code to main.  */
static void
add_main (struct explorer *explorer, const struct function *function)
{
  const struct graph *graph = explorer->graph;
  uint32_t above = VERTEX_ROOT, main_node = graph_node_of (graph, function);
  VECTOR_FOR_EACH (edge, &graph->edges)
    if (above == VERTEX_ROOT && edge->callee == main_node && edge->calls
        && edge->caller != NODE_OUTSIDE && edge->caller != main_node
        && !calls_are_counted (explorer->run,
                               graph->nodes.items[edge->caller].function))
      {
        add_call_to_node (explorer, VERTEX_ROOT, edge->caller);
        above = explorer->vertex_of_node[edge->caller];
      }
  add_call (explorer, above, function);
  explorer->found->startup_end = explorer->found->vertices.count;
}

static void
explore_all (struct explorer *explorer)
{
  struct possible_calls *found = explorer->found;
  for (; explorer->explored <= VERTEX_EXIT; explorer->explored++)
    VECTOR_PUSH (&found->vertices, (struct vertex){ .node = NO_NODE });
  add_edge (explorer, VERTEX_ROOT, VERTEX_UNKNOWN);
  add_edge (explorer, VERTEX_ROOT, VERTEX_EXIT);
  add_edge (explorer, VERTEX_EXIT, VERTEX_UNKNOWN);
  if (explorer->run->main)
    add_main (explorer, explorer->run->main);
  if (explorer->run->libraries.pointers_call_back)
    add_call_to_library (explorer, VERTEX_UNKNOWN);
  follow_sites (explorer, VERTEX_UNKNOWN, ARC_FROM_OUTSIDE, ARC_FROM_OUTSIDE);
  explore (explorer);
  explore_tables (explorer);
  explore_unreached (explorer);
  /* Where a program names some handlers, its other calls restore the default.
   */
  for (size_t i = 0; i < ARRAY_SIZE (explorer->handlers); i++)
    if (explorer->handlers[i].installer && !explorer->handlers[i].are_named)
      add_call_to_library (explorer, i ? VERTEX_EXIT : VERTEX_ROOT);
  explore (explorer);
  if (found->has_unread_code)
    allow_for_unread_code (explorer);
}

void
possible_calls_find (struct possible_calls *possible, struct recorded_run *run,
                     uint64_t budget)
{
  struct explorer explorer
      = { .found = possible,
          .graph = &run->graph,
          .image = run->image,
          .run = run,

          .vertex_of_node
          = ARENA_NEW (&run->arena, uint32_t, run->graph.nodes.count),
          .budget = budget,
          .may_pause = image_imports (run->image, "moncontrol") };
  explore_all (&explorer);
  free (explorer.exposed.items);
  VECTOR_FOR_EACH (vertex, &possible->vertices)
    if (explorer.has_pointer_outside && vertex->function
        && run_use (run, vertex->function)->is_exposed)
      vertex->has_outside_caller = true;
  possible->graph.nodes.count = possible->vertices.count;
}
