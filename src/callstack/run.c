/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "callstack/run.h"

#include "program/program.h"

/* Make the span at ADDRESS a node, which got CALLS more recorded calls.  The
   nodes are then out of order, and an unnamed one may be there twice.  */
static struct span
add_node (struct recorded_run *run, uint64_t address, uint64_t calls)
{
  struct span span = image_span_at (run->image, address);
  struct function_use unnamed
      = { 0 },
      *use = span.function ? run_use (run, span.function) : &unnamed;
  if (!use->is_node)
    VECTOR_PUSH (&run->graph.nodes, span);
  use->is_node = true;
  use->calls += calls;
  return span;
}

static void
sort_nodes (struct graph *graph)
{
  size_t kept = 0;
  VECTOR_SORT (&graph->nodes, start);
  VECTOR_FOR_EACH (node, &graph->nodes)
    if (!kept || node->start != graph->nodes.items[kept - 1].start)
      graph->nodes.items[kept++] = *node;
  graph->nodes.count = kept;
}

uint64_t
run_calls_at (const struct recorded_run *run, uint64_t address)
{
  struct span span = image_span_at (run->image, address);
  if (span.function)
    return max_u64 (run_use (run, span.function)->calls,
                    run_use (run, span.function)->is_node);
  size_t rank = VECTOR_RANK (&run->graph.nodes, start, span.start);
  return rank && run->graph.nodes.items[rank - 1].start == span.start;
}

/* A rounded return address shows its caller only if it is all in one span.  */
static void
add_nodes_of_arcs (struct recorded_run *run)
{
  struct span caller = { 0 };
  VECTOR_FOR_EACH (arc, &run->recording.arcs)
    {
      add_node (run, arc->self, arc->count);
      if (arc->from == ARC_FROM_OUTSIDE || span_holds (&caller, arc->from))
        continue;
      if (arc->bucket <= image_span_at (run->image, arc->from).end - arc->from)
        caller = add_node (run, arc->from, 0);
    }
}

static uint64_t
find_mcount (const struct recorded_run *run)
{
  VECTOR_FOR_EACH (arc, &run->recording.arcs)
    {
      const struct function *callee
          = image_function_at (run->image, arc->self);
      if (callee && callee->kind != FUNCTION_STUB)
        return mcount_operand (run->cache, arc->self);
    }
  return 0;
}

static void
add_edges (struct graph *graph, const link_list *links)
{
  /* Searching these alone keeps a large graph's look-ups in the cache.  */
  AUTO_FREE uint64_t *starts = XNEWVEC (uint64_t, graph->nodes.count);
  for (size_t i = 0; i < graph->nodes.count; i++)
    starts[i] = graph->nodes.items[i].start;

  uint32_t caller = 0;
  graph->edges.count = 0;

  VECTOR_FOR_EACH (link, links)
    {
      while (caller + 1 < graph->nodes.count
             && starts[caller + 1] <= link->site)
        caller++;
      if (link > links->items && link->site == link[-1].site
          && link->callee == link[-1].callee)
        {
          VECTOR_LAST (&graph->edges)->calls += link->calls;
          VECTOR_LAST (&graph->edges)->share += link->share;
          continue;
        }
      size_t rank = rank_by_key (starts, graph->nodes.count, sizeof *starts, 0,
                                 link->callee);
      VECTOR_PUSH (&graph->edges,
                   (struct edge){ .site = link->site,
                                  .calls = link->calls,
                                  .share = link->share,
                                  .caller = link->site == ARC_FROM_OUTSIDE
                                                ? NODE_OUTSIDE
                                                : caller,
                                  .callee = (uint32_t)rank - 1 });
    }
}

/* Let STEP append links, and bring the graph up to date.  */
static void
link_by (struct recorded_run *run, void (*step) (struct recorded_run *))
{
  size_t known = run->links.count;
  step (run);
  if (run->links.count == known)
    return;
  struct span caller = { 0 };
  for (const struct link *link = run->links.items + known;
       link <= VECTOR_LAST (&run->links); link++)
    if (link->site != ARC_FROM_OUTSIDE && !span_holds (&caller, link->site))
      caller = add_node (run, link->site, 0);
  sort_nodes (&run->graph);
  VECTOR_SORT_THEN (&run->links, site, offsetof (struct link, callee));
  add_edges (&run->graph, &run->links);
}

/* Give the graph, which has its weights, all its nodes and edges.  */
static void
link_graph (struct recorded_run *run, enum stack_mode mode)
{
  struct graph *graph = &run->graph;
  for (size_t metric = 0; metric < METRIC_LIMIT; metric++)
    VECTOR_FOR_EACH (weight, &graph->weights[metric])
      add_node (run, weight->address, 0);
  sort_nodes (graph);
  VECTOR_RESERVE (&graph->edges, run->recording.arcs.count);
  link_by (run, call_sites_link);
  if (mode == STACKS_INFERRED)
    link_by (run, split_functions_link);
  callbacks_find (run);
  if (mode == STACKS_INFERRED)
    {
      link_by (run, callbacks_link);
      link_by (run, code_callers_link);
    }
  for (size_t metric = 0; metric < METRIC_LIMIT; metric++)
    VECTOR_FOR_EACH (weight, &graph->weights[metric])
      weight->node = graph_node_at (graph, weight->address);
}

struct error *
run_estimate (struct recorded_run *run, enum stack_mode mode)
{
  const struct image *image = run->image;
  struct code_cache *cache = program_code (image),
                    no_code = { .image = image };
  run->cache
      = cache ? cache : ARENA_COPY (&run->arena, struct code_cache, &no_code);
  run->uses
      = ARENA_NEW (&run->arena, struct function_use, image->functions.count);
  libraries_examine (run);
  profiled_range_init (&run->range, &run->recording, image);
  run->mcount = run_has_mcount_arcs (run) ? find_mcount (run) : 0;
  add_nodes_of_arcs (run);
  struct error *err = attribute_weights (run);
  if (!err)
    link_graph (run, mode);
  free (run->links.items);
  if (!err)
    {
      /* Arcs that count samples already say how time is shared.  */
      synth_stacks (&run->graph, image,
                    run->recording.arcs_are_samples ? STACKS_RECORDED : mode,
                    &run->stacks);
      prove_ranges (run);
    }
  graph_deinit (&run->graph);
  free (run->range.items);
  free (run->callbacks.items);
  arena_deinit (&run->arena);
  return err;
}
