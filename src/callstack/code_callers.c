/* Functions are searched in order of weight, as in Dijkstra's algorithm, first
   from main and the recorded calls.  What ran and is still unreached was
   called through a table.  It gets no caller, and only its direct callees are
   placed under it: a chain of unsampled functions from there would be a guess.
 */

#include "callstack/code_callers.h"

#include <libiberty/fibheap.h>
#include <math.h>

#include "base/sort.h"
#include "callstack/name_traits.h"
#include "callstack/sample_density.h"
#include "callstack/tuning.h"
#include "machine/references.h"

enum
{
  /* The bytes of unsampled code that are read, which keeps large programs
     quick.  */
  UNSAMPLED_BUDGET = 300000,

  /* Functions are read in no order, so reading far ahead would be wasted.  */
  READ_AHEAD = 1024,

  PROLOGUE_BYTES = 128
};

/* A link's share for a weight of one sample, and the largest share.  */
static const double SHARE_OF_SAMPLE = 1e6, MOST_SHARE = 1e11;

/* What is known of a function.  */
struct finding
{
  float weight; /* Unless it has run: how likely that is, in samples.  */
  bool has_run;
  bool is_placed;   /* It needs no caller from the code.  */
  bool is_profiler; /* Only set if it has run.  */
  bool is_address_taken, is_searched, is_useful;
};

struct search
{
  const struct image *image;
  struct code_reader code, spare;
  struct sample_density density;
  struct instruction counting_call;
  struct finding *findings; /* For each function.  */

  /* The functions to search: those that have run, and then the others, the
     heaviest first.  */
  VECTOR (const struct function *) ran;
  fibheap_t queue;

  bool has_main; /* Whether main is known to have run.  */
  uint64_t budget;
  size_t unreached;       /* Functions that ran and still need a caller.  */
  double least;           /* Unsampled functions must be heavier than this.  */
  size_t reference_count; /* Of the function that is being searched.  */
  link_list links;
};

static void
search_deinit (struct search *search)
{
  sample_density_deinit (&search->density);
  if (search->queue)
    fibheap_delete (search->queue);
  free (search->ran.items);
  free (search->findings);
  free (search->links.items);
}

static struct finding *
finding_of (const struct search *search, const struct function *function)
{
  return &search->findings[function - search->image->functions.items];
}

static bool
is_profiler (const struct search *search, const struct function *function)
{
  return function_has_trait (search->image, function, TRAIT_PROFILER);
}

/* How often SITE in CALLER ran, in samples.  */
static double
site_weight (const struct search *search, const struct function *caller,
             uint64_t site)
{
  const struct finding *finding = finding_of (search, caller);
  if (!finding->has_run)
    return finding->weight / sqrt ((double)search->reference_count);
  uint64_t start
      = site - min_u64 (site - caller->start, (uint64_t)NEARBY_BYTES);
  uint64_t end = site + min_u64 (caller->end - site, (uint64_t)NEARBY_BYTES);
  return samples_between (&search->density, start, end)
         + SHARE_OF_FUNCTION
               * samples_between (&search->density, caller->start, caller->end)
         + COLD_SITE;
}

/* Queue FUNCTION, which a site of this WEIGHT leads to.  Those that have run
   come before all others.  */
static void
offer (struct search *search, const struct function *function, double weight)
{
  struct finding *finding = finding_of (search, function);
  weight
      = finding->has_run ? 1 : fmin (SHARE_OF_SITE * weight, MOST_UNSAMPLED);
  if (weight <= search->least || (float)weight <= finding->weight)
    return;
  finding->weight = (float)weight;
  if (finding->has_run)
    VECTOR_PUSH (&search->ran, function);
  else
    fibheap_insert (search->queue, lround (-1000 * log (weight)),
                    (void *)function);
}

static void
add_link (struct search *search, const struct function *caller,
          const struct reference *reference)
{
  struct finding *callee = finding_of (search, reference->target);
  if (callee->is_placed
      || callee->is_profiler != finding_of (search, caller)->is_profiler)
    return;
  double weight = site_weight (search, caller, reference->site);
  double share = fmin (1 + SHARE_OF_SAMPLE * weight, MOST_SHARE);
  callee->is_address_taken |= !reference->is_branch;
  /* Once every function has a caller, only rivals of the last are of use.  */
  if (callee->has_run && callee->weight <= 0 && !callee->is_profiler
      && --search->unreached == 0)
    search->least = fmax (
        search->least, MOST_UNSAMPLED * finding_of (search, caller)->weight);
  offer (search, reference->target, weight);
  VECTOR_PUSH (&search->links,
               (struct link){ reference->site, reference->target->start, 0,
                              (uint64_t)share });
}

static const struct memo_list *
prologue_calls (struct search *search, const struct function *function)
{
  memo_slot *slot = &image_memo (search->image, function)->prologue_calls;
  if (*slot)
    return *slot;
  struct instruction calls[PROLOGUE_BYTES];
  size_t count = 0;
  code_select (&search->code, function->start,
               min_u64 (function->end, function->start + PROLOGUE_BYTES));
  while (count < ARRAY_SIZE (calls)
         && code_next (&search->code, &calls[count]))
    count += instruction_is_call (&calls[count]);
  return memo_keep (slot, calls, count, sizeof *calls);
}

static bool
calls_mcount (struct search *search, const struct function *function)
{
  const struct instruction *counting = &search->counting_call;
  if (!counting->target)
    return false;
  const struct memo_list *list = prologue_calls (search, function);
  const struct instruction *calls = (const void *)list->items;
  for (size_t i = 0; i < list->count; i++)
    if (calls[i].kind == counting->kind && calls[i].target == counting->target)
      return true;
  return false;
}

/* A function that calls mcount and is in no arc never ran, unless a shared
   library called it.  Even then it is only trusted to hand over callbacks.  */
static void
search_function (struct search *search, const struct function *caller)
{
  const struct finding *finding = finding_of (search, caller);
  search->code.read_size
      = min_u64 (caller->end - caller->start + READ_AHEAD, CODE_WINDOW_SIZE);
  bool is_doubtful = !finding->has_run && calls_mcount (search, caller);
  if ((is_doubtful && !finding->is_address_taken)
      || is_profiler (search, caller) != finding->is_profiler)
    return;
  struct function_references references
      = references_of (&search->code, &search->spare, caller);
  search->reference_count = references.count;
  VECTOR_FOR_EACH (reference, &references)
    if (!is_doubtful
        || (!reference->is_branch
            && finding_of (search, reference->target)->has_run))
      add_link (search, caller, reference);
}

static void
search_queue (struct search *search)
{
  while (search->ran.count || !fibheap_empty (search->queue))
    {
      const struct function *function
          = search->ran.count ? search->ran.items[--search->ran.count]
                              : fibheap_extract_min (search->queue);
      struct finding *finding = finding_of (search, function);
      if (finding->is_searched || function->kind == FUNCTION_STUB
          || (!finding->has_run
              && (!search->budget || finding->weight <= (float)search->least)))
        continue;
      finding->is_searched = true;
      if (!finding->has_run)
        search->budget
            -= min_u64 (search->budget, function->end - function->start);
      search_function (search, function);
    }
}

/* Return whether any function that ran needs a caller.  The tree ends at main,
   or at its recorded caller.  */
static bool
note_nodes (struct search *search, const struct graph *graph)
{
  const struct span *nodes = graph->nodes.items;
  AUTO_FREE bool *is_placed = XCNEWVEC (bool, graph->nodes.count);
  VECTOR_FOR_EACH (edge, &graph->edges)
    is_placed[edge->callee] |= edge_carries_time (edge);
  for (uint32_t node = 0; node < graph->nodes.count; node++)
    if (function_has_trait (search->image, nodes[node].function, TRAIT_MAIN))
      {
        search->has_main = is_placed[node] = true;
        VECTOR_FOR_EACH (edge, &graph->edges)
          if (edge->callee == node && edge->caller != NODE_OUTSIDE)
            is_placed[edge->caller] = true;
        break;
      }
  bool is_needed = false;
  for (size_t i = 0; i < graph->nodes.count; i++)
    if (nodes[i].function)
      {
        struct finding *finding = finding_of (search, nodes[i].function);
        *finding = (struct finding){ .has_run = true,
                                     .is_placed = is_placed[i],
                                     .is_profiler = is_profiler (
                                         search, nodes[i].function) };
        is_needed |= !is_placed[i];
        search->unreached += !is_placed[i] && !finding->is_profiler;
      }
  return is_needed;
}

/* A program has run its main function or, without one, its entry point.  */
static void
note_start (struct search *search)
{
  const struct image *image = search->image;
  const struct function *start = image_function_at (
      image, target_code_address (&image->target, image->landmarks.entry));
  VECTOR_FOR_EACH (function, &image->functions)
    if (strcmp (function->name, "main") == 0)
      start = function;
  if (!start)
    return;
  struct finding *finding = finding_of (search, start);
  search->unreached
      -= finding->has_run && !finding->is_placed && !finding->is_profiler;
  *finding = (struct finding){ .has_run = true, .is_placed = true };
}

static void
search_all (struct search *search)
{
  search->queue = fibheap_new ();
  search->least = LEAST_UNSAMPLED;
  search->budget = search->unreached ? UNSAMPLED_BUDGET : 0;
  VECTOR_FOR_EACH (function, &search->image->functions)
    if (finding_of (search, function)->is_placed)
      offer (search, function, 1);
  search_queue (search);

  search->budget = 0;
  VECTOR_FOR_EACH (function, &search->image->functions)
    if (finding_of (search, function)->has_run)
      offer (search, function, 1);
  search_queue (search);
}

/* Keep the links that lead to a function that ran, by marking their callers in
   turn.  */
static void
keep_useful_links (struct search *search, link_list *links)
{
  const link_list *found = &search->links;
  AUTO_VECTOR VECTOR (uint64_t) marked = { 0 };
  VECTOR_SORT (&search->links, callee);
  VECTOR_FOR_EACH (function, &search->image->functions)
    if (finding_of (search, function)->has_run)
      VECTOR_PUSH (&marked, function->start);
  while (marked.count)
    {
      uint64_t callee = marked.items[--marked.count];
      for (size_t i = VECTOR_RANK (found, callee, callee);
           i-- > 0 && found->items[i].callee == callee;)
        {
          const struct function *caller
              = image_function_at (search->image, found->items[i].site);
          struct finding *finding = finding_of (search, caller);
          VECTOR_PUSH (links, found->items[i]);
          if (!finding->has_run && !finding->is_useful)
            VECTOR_PUSH (&marked, caller->start);
          finding->is_useful = true;
        }
    }
}

void
code_callers_link (const struct graph *graph,
                   const struct recording *recording,
                   const struct image *image, link_list *links)
{
  CLEANUP (search_deinit)
  struct search search
      = { .image = image,
          .findings = XCNEWVEC (struct finding, image->functions.count) };
  code_reader_init (&search.code, image);
  code_reader_init (&search.spare, image);
  if (!search.code.set || !note_nodes (&search, graph))
    return;
  if (!search.has_main)
    note_start (&search);
  sample_density_init (&search.density, graph, recording);
  search.counting_call = call_sites_counting_call (recording, &search.code);
  search.spare.read_size = READ_AHEAD;
  search_all (&search);
  keep_useful_links (&search, links);
}
