#include "callstack/estimate.h"

#include "base/map.h"
#include "callstack/attribute.h"
#include "callstack/code_callers.h"
#include "program/program.h"

static void
add_node (struct graph *graph, const struct image *image, uint64_t address)
{
  const struct span *last
      = graph->nodes.count ? VECTOR_LAST (&graph->nodes) : NULL;
  if (!last || address < last->start || address >= last->end)
    VECTOR_PUSH (&graph->nodes, image_span_at (image, address));
}

/* Both lists are sorted, so they are merged.  */
static void
add_nodes (struct graph *graph, const struct ran_functions *ran,
           const link_list *links)
{
  size_t next = 0;
  VECTOR_FOR_EACH (link, links)
    if (link->site != ARC_FROM_OUTSIDE)
      {
        for (; next < ran->spans.count
               && ran->spans.items[next].start <= link->site;
             next++)
          add_node (graph, ran->image, ran->spans.items[next].start);
        add_node (graph, ran->image, link->site);
      }
  for (; next < ran->spans.count; next++)
    add_node (graph, ran->image, ran->spans.items[next].start);
}

static void
add_edges (struct graph *graph, const link_list *links)
{
  /* Searching these alone keeps a large graph's look-ups in the cache.  */
  AUTO_FREE uint64_t *starts = XNEWVEC (uint64_t, graph->nodes.count);
  for (size_t i = 0; i < graph->nodes.count; i++)
    starts[i] = graph->nodes.items[i].start;

  uint32_t caller = 0;
  VECTOR_RESERVE (&graph->edges, links->count);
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

/* Make the nodes and edges anew.  */
static void
use_links (struct graph *graph, const struct ran_functions *ran,
           link_list *links)
{
  VECTOR_SORT_THEN (links, site, offsetof (struct link, callee));
  graph->nodes.count = graph->edges.count = 0;
  add_nodes (graph, ran, links);
  add_edges (graph, links);
}

/* The compiler splits parts from a function that no arc leads to: NAME.cold,
   reached by a jump, and NAME._omp_fn.N, run by the OpenMP library.  */

/* Evidence that a function of the right name is a part's parent; more is
   better.  */
enum
{
  IS_GLOBAL = 1,
  SAME_UNIT = 2,
  HAS_RUN = 4,
  JUMPS_TO_PART = 8
};

struct part
{
  const struct function *function;
  struct part *next; /* Of the parts whose parents have the same name.  */
  unsigned evidence;
  uint64_t site;
  bool is_parallel;
};

/* Return the length of the parent's name, or 0 if FUNCTION is no part.
   NAME._omp_fn.0.cold is a part of NAME._omp_fn.0.  */
static size_t
parent_name_length (const struct function *function, bool *is_parallel)
{
  if (!function || !strchr (function->name, '.'))
    return 0;
  const char *cold = strstr (function->name, ".cold");
  *is_parallel = !cold || (cold[5] != '\0' && cold[5] != '.');
  const char *suffix
      = *is_parallel ? strstr (function->name, "._omp_fn.") : cold;
  return suffix ? (size_t)(suffix - function->name) : 0;
}

/* The jump to a cold part is the nearest thing to a call site.  */
static void
consider (struct part *part, const struct function *parent,
          const reference_list *references, bool has_run)
{
  const struct function *function = part->function;
  unsigned evidence = parent->unit == function->unit ? SAME_UNIT
                      : parent->unit                 ? 0
                                                     : IS_GLOBAL;
  uint64_t site = parent->start;
  VECTOR_FOR_EACH (reference, references)
    if (reference->operand >= function->start
        && reference->operand < function->end)
      {
        evidence |= JUMPS_TO_PART;
        site = reference->site;
        break;
      }
  /* A local function of another source file only shares the name.  */
  if (evidence && (evidence |= has_run ? HAS_RUN : 0) > part->evidence)
    {
      part->evidence = evidence;
      part->site = site;
    }
}

static void
find_parents (const struct map *by_name, const struct ran_functions *ran,
              struct code_cache *cache)
{
  struct code_reader code;
  code_reader_init (&code, ran->image);
  VECTOR_FOR_EACH (function, &ran->image->functions)
    {
      const struct map_entry *entry
          = map_find (by_name, function->name, strlen (function->name));
      for (struct part *part = entry ? entry->value : NULL; part;
           part = part->next)
        consider (part, function,
                  code_cache_references (cache, &code, function),
                  ran_functions_calls (ran, function->start));
    }
}

/* Append a link from its parent to each part in GRAPH, and set the share of
   any other link into that part to 0.  Return whether there is any part.  */
static bool
link_parts (const struct graph *graph, const struct ran_functions *ran,
            struct code_cache *cache, link_list *links)
{
  AUTO_FREE struct part *parts = XCNEWVEC (struct part, graph->nodes.count);
  CLEANUP (map_deinit) struct map by_name = { 0 };
  bool has_parts = false;
  for (size_t i = 0; i < graph->nodes.count; i++)
    {
      const struct function *function = graph->nodes.items[i].function;
      size_t length = parent_name_length (function, &parts[i].is_parallel);
      parts[i].function = length ? function : NULL;
      has_parts |= length > 0;
      /* The code shows better who starts a parallel body: the function that it
         is named after may have been inlined.  */
      if (length && !(parts[i].is_parallel && cache->functions))
        {
          struct map_entry *entry
              = map_insert (&by_name, function->name, length);
          parts[i].next = entry->value;
          entry->value = &parts[i];
        }
    }
  if (by_name.entries.count)
    find_parents (&by_name, ran, cache);
  if (!has_parts)
    return false;

  VECTOR_FOR_EACH (link, links)
    {
      const struct part *part = &parts[graph_node_at (graph, link->callee)];
      if (part->evidence
          || (part->function && part->is_parallel && cache->functions))
        link->share = 0;
    }
  for (size_t i = 0; i < graph->nodes.count; i++)
    if (parts[i].evidence)
      VECTOR_PUSH (links, (struct link){ parts[i].site,
                                         parts[i].function->start, 0, 1 });
  return true;
}

static void
infer_callers (struct graph *graph, struct callbacks *callbacks,
               const struct recording *recording,
               const struct ran_functions *ran, link_list *links)
{
  size_t known = links->count;
  callbacks_link (callbacks, links);
  if (links->count > known)
    use_links (graph, ran, links);
  known = links->count;
  code_callers_link (graph, recording, callbacks, links);
  if (links->count > known)
    use_links (graph, ran, links);
}

/* Give GRAPH, which has its weights, its nodes and edges.  */
static void
link_graph (struct estimate *estimate, struct graph *graph,
            struct callbacks *callbacks, const struct recording *recording,
            enum stack_mode mode)
{
  struct code_cache *cache = callbacks->cache;
  CLEANUP (ran_functions_deinit) struct ran_functions ran = { 0 };
  AUTO_VECTOR link_list links = { 0 };
  ran_functions_init (&ran, recording, cache->image, graph);
  estimate->calls_without_site
      = call_sites_resolve (recording, &ran, cache, &links);
  use_links (graph, &ran, &links);
  if (mode == STACKS_INFERRED && link_parts (graph, &ran, cache, &links))
    use_links (graph, &ran, &links);
  callbacks_init (callbacks, graph, &ran, recording);
  if (mode == STACKS_INFERRED)
    infer_callers (graph, callbacks, recording, &ran, &links);
  for (size_t metric = 0; metric < METRIC_LIMIT; metric++)
    VECTOR_FOR_EACH (weight, &graph->weights[metric])
      weight->node = graph_node_at (graph, weight->address);
}

struct error *
estimate_init (struct estimate *estimate, struct recording *recording,
               const struct image *image, enum stack_mode mode,
               bool one_of_many)
{
  struct code_cache no_code = { .image = image },
                    *cache = program_code (image);
  CLEANUP (graph_deinit) struct graph graph = { 0 };
  CLEANUP (callbacks_deinit)
  struct callbacks callbacks = { .cache = cache ? cache : &no_code };
  libraries_redirect_arcs (recording, callbacks.cache);
  struct error *err = attribute_weights (recording, callbacks.cache,
                                         &estimate->stacks.counters, &graph);
  if (err)
    return err;
  link_graph (estimate, &graph, &callbacks, recording, mode);
  /* Arcs that count samples already say how time is shared.  */
  synth_stacks (&graph, image,
                recording->arcs_are_samples ? STACKS_RECORDED : mode,
                &estimate->stacks);
  proved_ranges_init (&estimate->ranges, &graph, recording, &callbacks,
                      one_of_many);
  estimate->mcount = callbacks.mcount;
  return NULL;
}

void
estimate_deinit (struct estimate *estimate)
{
  stack_list_deinit (&estimate->stacks);
  free (estimate->ranges.facts.items);
}
