#include "convert/inherited_calls.h"

#include "convert/fork_evidence.h"

enum
{
  /* Each pass follows the evidence at least one call further.  */
  PASS_LIMIT = 16
};

struct function_history
{
  uint64_t child_samples, parent_samples;
  uint64_t calls, inherited_calls; /* In the child, from other functions.  */
  bool leads_to_fork;              /* It may have been running at the fork.  */
  bool ran_before; /* At least one of its calls came before the fork.  */
};

struct arc_history
{
  struct function_history *caller, *callee;
  bool is_equal; /* The parent has the same count.  */
  bool is_inherited;
};

struct history
{
  const struct image *image;
  struct function_history *functions; /* And one more, for all other code.  */
  struct arc_history *arcs;
  size_t forkers;                  /* How many functions that ran can fork.  */
  struct function_history *forker; /* One of them.  */
  bool knows_fork;                 /* All that lead to the fork are marked.  */
};

static void
history_deinit (struct history *history)
{
  free (history->functions);
  free (history->arcs);
}

static struct function_history *
function_at (const struct history *history, uint64_t address)
{
  const struct image *image = history->image;
  const struct function *function = image_function_at (image, address);
  return &history->functions[function
                                 ? (size_t)(function - image->functions.items)
                                 : image->functions.count];
}

static void
note_fork_at (struct history *history, struct fork_sites *sites,
              uint64_t address)
{
  struct function_history *function = function_at (history, address);
  if (!fork_sites_has (sites, image_function_at (history->image, address)))
    return;
  history->forkers += !function->leads_to_fork;
  history->forker = function;
  function->leads_to_fork = true;
}

static void
history_init (struct history *history, const struct recording *child,
              const struct recording *parent, struct fork_sites *sites)
{
  size_t count = sites->image->functions.count, next = 0;
  *history = (struct history){
    .image = sites->image,
    .functions = XCNEWVEC (struct function_history, count + 1),
    .arcs = XCNEWVEC (struct arc_history, child->arcs.count),
  };
  history->functions[count].leads_to_fork = true;
  VECTOR_FOR_EACH (bin, &child->histograms.items->bins)
    function_at (history, bin->start)->child_samples += bin->count;
  VECTOR_FOR_EACH (bin, &parent->histograms.items->bins)
    function_at (history, bin->start)->parent_samples += bin->count;
  VECTOR_FOR_EACH (arc, &child->arcs)
    {
      const struct arc *twin = arc_twin (parent, arc, &next);
      struct arc_history *noted = &history->arcs[arc - child->arcs.items];
      noted->caller = function_at (history, arc->from);
      noted->callee = function_at (history, arc->self);
      noted->is_equal = twin && twin->count == arc->count;
      noted->callee->calls += noted->caller == noted->callee ? 0 : arc->count;
      note_fork_at (history, sites, arc->from);
      note_fork_at (history, sites, arc->self);
    }
}

/* A child has samples only from before the fork.  If the parent has no more
   in FUNCTION, that did not run again.  */
static bool
samples_stopped (const struct function_history *function)
{
  return function->child_samples
         && function->child_samples == function->parent_samples;
}

/* Whether all calls of FUNCTION had returned before the fork.  */
static bool
had_finished (const struct history *history,
              const struct function_history *function)
{
  return history->knows_fork && !function->leads_to_fork && function->calls
         && function->inherited_calls == function->calls;
}

static bool
is_inherited (const struct history *history, const struct arc_history *arc)
{
  const struct function_history *callee = arc->callee;
  return arc->is_equal
         && (samples_stopped (callee) || had_finished (history, arc->caller)
             || (callee->calls == 1 && arc->caller != callee
                 && (callee->ran_before || callee->child_samples)));
}

static bool
spread_fork_to_callers (struct history *history, size_t arc_count)
{
  bool changed = false;
  for (struct arc_history *arc = history->arcs;
       arc < history->arcs + arc_count; arc++)
    if (arc->callee->leads_to_fork && !arc->caller->leads_to_fork)
      changed = arc->caller->leads_to_fork = true;
  return changed;
}

static bool
mark_inherited (struct history *history, const struct recording *child)
{
  bool changed = false;
  for (size_t i = 0; i < child->arcs.count; i++)
    {
      struct arc_history *arc = &history->arcs[i];
      if (arc->is_inherited || !is_inherited (history, arc))
        continue;
      changed = arc->is_inherited = arc->caller->ran_before = true;
      if (arc->caller != arc->callee)
        arc->callee->inherited_calls += child->arcs.items[i].count;
    }
  return changed;
}

void
inherited_calls_remove (struct recording *child,
                        const struct recording *parent,
                        struct fork_sites *sites)
{
  CLEANUP (history_deinit) struct history history;
  history_init (&history, child, parent, sites);
  bool changed = true;
  for (int pass = 0; changed && pass < PASS_LIMIT; pass++)
    changed = spread_fork_to_callers (&history, child->arcs.count);
  history.knows_fork = history.forkers && !changed;
  if (history.forkers == 1)
    history.forker->ran_before = true;
  changed = true;
  for (int pass = 0; changed && pass < PASS_LIMIT; pass++)
    changed = mark_inherited (&history, child);

  size_t kept = 0;
  for (size_t i = 0; i < child->arcs.count; i++)
    if (!history.arcs[i].is_inherited)
      child->arcs.items[kept++] = child->arcs.items[i];
  child->arcs.count = kept;
}
