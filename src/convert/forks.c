#include "convert/forks.h"

#include <math.h>

#include "base/sort.h"

/* How unlikely the equal bins must be for independent runs, in bits: on their
   own, and when something else points to a fork too.  */
enum
{
  SURPRISE_ALONE = 14,
  SURPRISE_WITH_SIGN = 4
};

/* How a supposed child's arcs compare with its parent's.  */
struct arc_overlap
{
  bool shares_arc, has_own_arc, differs;
};

void
fork_watch_deinit (struct fork_watch *watch)
{
  recording_deinit (&watch->largest);
  free (watch->largest_name);
  free (watch->child_name);
  free (watch->parent_name);
}

/* Return whether PARENT holds all of CHILD's samples.  *BITS stays 0 unless
   most of them are in bins that got nothing more.  */
static bool
holds_samples (const struct histogram *parent, const struct histogram *child,
               double *bits)
{
  double surprise = 0;
  uint64_t samples = 0, repeated = 0;
  VECTOR_FOR_EACH (bin, &child->bins)
    {
      size_t rank = VECTOR_RANK (&parent->bins, start, bin->start);
      const struct bin *twin = rank ? &parent->bins.items[rank - 1] : NULL;
      if (!twin || twin->start != bin->start || twin->count < bin->count)
        return false;
      samples += bin->count;
      if (twin->count == bin->count)
        {
          /* Two Poisson counts near N are equal once in sqrt (4 pi N).  */
          surprise += log2 (4 * M_PI * (double)bin->count) / 2;
          repeated += bin->count;
        }
    }
  *bits = 2 * repeated >= samples ? surprise : 0;
  return true;
}

static bool
comes_before (const struct arc *a, const struct arc *b)
{
  return a->from < b->from || (a->from == b->from && a->self < b->self);
}

static struct arc_overlap
compare_arcs (const struct recording *child, const struct recording *parent)
{
  struct arc_overlap arc_overlap
      = { .differs = child->arcs.count != parent->arcs.count };
  size_t next = 0;
  VECTOR_FOR_EACH (arc, &child->arcs)
    {
      while (next < parent->arcs.count
             && comes_before (&parent->arcs.items[next], arc))
        next++;
      bool is_shared = next < parent->arcs.count
                       && !comes_before (arc, &parent->arcs.items[next]);
      arc_overlap.shares_arc |= is_shared;
      arc_overlap.has_own_arc |= !is_shared;
      arc_overlap.differs
          |= !is_shared || parent->arcs.items[next].count != arc->count;
    }
  return arc_overlap;
}

static bool
calls_fork (const struct image *image)
{
  static const char *const names[] = { "fork", "_Fork", "daemon", "forkpty" };
  for (size_t i = 0; i < ARRAY_SIZE (names); i++)
    if (image_imports (image, names[i]) || image_defines (image, names[i]))
      return true;
  return false;
}

static bool
looks_forked (const struct fork_watch *watch, const struct recording *child,
              const struct recording *parent)
{
  double bits;
  if (child->histograms.count != 1 || parent->histograms.count != 1
      || !holds_samples (parent->histograms.items, child->histograms.items,
                         &bits))
    return false;
  struct arc_overlap arc_overlap = compare_arcs (child, parent);
  if (watch->program_forks)
    return bits >= SURPRISE_WITH_SIGN
           || (arc_overlap.shares_arc && arc_overlap.has_own_arc);

  /* A library may have forked.  But with the same calls on both sides, one
     file may just be a copy of the other.  */
  return arc_overlap.differs
         && bits >= (arc_overlap.has_own_arc ? SURPRISE_WITH_SIGN
                                             : SURPRISE_ALONE);
}

static void
note_pair (struct fork_watch *watch, const char *child, const char *parent)
{
  watch->child_name = xstrdup (child);
  watch->parent_name = xstrdup (parent);
}

static void
keep_as_largest (struct fork_watch *watch, const char *name,
                 struct recording *recording)
{
  recording_deinit (&watch->largest);
  free (watch->largest_name);
  watch->largest = *recording;
  watch->largest_name = xstrdup (name);
  *recording = (struct recording){ 0 };
}

void
fork_watch_add (struct fork_watch *watch, const struct image *image,
                const char *name, struct recording *recording)
{
  if (watch->child_name)
    return;
  /* One profile alone does not pay for the look through the symbols.  */
  if (++watch->count == 2)
    watch->program_forks = calls_fork (image);

  if (looks_forked (watch, recording, &watch->largest))
    note_pair (watch, name, watch->largest_name);
  else if (looks_forked (watch, &watch->largest, recording))
    note_pair (watch, watch->largest_name, name);
  else if (watch->count == 1
           || recording_totals (recording).samples
                  > recording_totals (&watch->largest).samples)
    keep_as_largest (watch, name, recording);
}
