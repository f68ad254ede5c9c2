#include "convert/forks.h"

#include <math.h>

#include "base/sort.h"

/* How unlikely the equal bins must be for independent runs, in bits: on their
   own, and when the child has also made calls that took it no time.  */
enum
{
  SURPRISE_ALONE = 14,
  SURPRISE_WITH_CALLS = 4
};

void
fork_watch_deinit (struct fork_watch *watch)
{
  recording_deinit (&watch->richest);
  free (watch->richest_name);
  free (watch->child_name);
  free (watch->parent_name);
}

/* Return 0 unless PARENT holds all of CHILD's samples, and holds most of them
   in bins that got nothing more.  */
static double
surprise_of_bins (const struct histogram *child,
                  const struct histogram *parent)
{
  double bits = 0;
  uint64_t samples = 0, repeated = 0;
  VECTOR_FOR_EACH (bin, &child->bins)
    {
      size_t rank = VECTOR_RANK (&parent->bins, start, bin->start);
      const struct bin *twin = rank ? &parent->bins.items[rank - 1] : NULL;
      if (!twin || twin->start != bin->start || twin->count < bin->count)
        return 0;
      samples += bin->count;
      if (twin->count == bin->count)
        {
          /* Two Poisson counts near N are equal once in sqrt (4 pi N).  */
          bits += log2 (4 * M_PI * (double)bin->count) / 2;
          repeated += bin->count;
        }
    }
  return 2 * repeated >= samples ? bits : 0;
}

static bool
has_more_calls (const struct recording *child, const struct recording *parent)
{
  const struct arc *twin = parent->arcs.items;
  size_t left = parent->arcs.count;
  VECTOR_FOR_EACH (arc, &child->arcs)
    {
      for (; left
             && (twin->from < arc->from
                 || (twin->from == arc->from && twin->self < arc->self));
           left--)
        twin++;
      if (!left || twin->from != arc->from || twin->self != arc->self
          || twin->count < arc->count)
        return true;
    }
  return false;
}

static bool
looks_forked (const struct recording *child, const struct recording *parent)
{
  if (child->histograms.count != 1 || parent->histograms.count != 1)
    return false;
  double bits
      = surprise_of_bins (child->histograms.items, parent->histograms.items);
  if (bits < SURPRISE_WITH_CALLS)
    return false;
  /* With the same calls on both sides, one may just be a copy of the other. */
  return has_more_calls (child, parent)
         || (bits >= SURPRISE_ALONE && has_more_calls (parent, child));
}

void
fork_watch_add (struct fork_watch *watch, const char *name,
                struct recording *recording)
{
  if (watch->child_name)
    return;
  bool is_richer = recording_totals (recording).samples
                   > recording_totals (&watch->richest).samples;
  if (is_richer ? looks_forked (&watch->richest, recording)
                : looks_forked (recording, &watch->richest))
    {
      watch->child_name = xstrdup (is_richer ? watch->richest_name : name);
      watch->parent_name = xstrdup (is_richer ? name : watch->richest_name);
    }
  else if (is_richer)
    {
      recording_deinit (&watch->richest);
      free (watch->richest_name);
      watch->richest = *recording;
      watch->richest_name = xstrdup (name);
      *recording = (struct recording){ 0 };
    }
}
