#include "convert/fork_evidence.h"

#include <math.h>

#include "base/sort.h"

/* How unlikely the samples must be for an independent run, in bits.  The less
   else there is that points to a fork, the more is asked of them.  */
enum
{
  BITS_WITH_OWN_ARC = 3,
  BITS_WITH_OTHER_SIGN = 7,
  BITS_WITH_FORK_ALONE = 14,
  BITS_WITHOUT_FORK = 32
};

enum
{
  /* Fewer samples than this are found in another run all the time.  */
  FEW_SAMPLES = 5,

  /* A run of its own would be sampled while it makes this many calls.  */
  MANY_CALLS = 100000000
};

/* How a supposed child's arcs compare with its parent's.  */
struct arc_overlap
{
  bool has_own_arc, has_more_calls, differs;
};

/* Return whether PARENT holds all of CHILD's samples, and in *BITS how
   unlikely that is for an independent run.  Two things can make it so.  Code
   that ran only before the fork has equal bins.  And of the bins that hold a
   single sample, another run would miss some.  */
static bool
holds_samples (const struct histogram *parent, const struct histogram *child,
               double *bits)
{
  double of_equal_bins = 0, singles = 0, in_child = 0, in_parent = 0;
  VECTOR_FOR_EACH (bin, &child->bins)
    {
      size_t rank = VECTOR_RANK (&parent->bins, start, bin->start);
      const struct bin *twin = rank ? &parent->bins.items[rank - 1] : NULL;
      if (!twin || twin->start != bin->start || twin->count < bin->count)
        return false;
      /* Two Poisson counts near N are equal once in sqrt (4 pi N).  */
      of_equal_bins += twin->count == bin->count
                           ? log2 (4 * M_PI * (double)bin->count) / 2
                           : -1;
      singles += bin->count == 1;
      in_child += (double)bin->count;
      in_parent += (double)twin->count;
    }
  *bits = fmax (of_equal_bins,
                singles * log2 (1 + in_child / fmax (in_parent, 1)));
  return true;
}

static bool
comes_before (const struct arc *a, const struct arc *b)
{
  return a->from < b->from || (a->from == b->from && a->self < b->self);
}

const struct arc *
arc_twin (const struct recording *recording, const struct arc *arc,
          size_t *next)
{
  const struct arc *arcs = recording->arcs.items;
  while (*next < recording->arcs.count && comes_before (&arcs[*next], arc))
    ++*next;
  return *next < recording->arcs.count && !comes_before (arc, &arcs[*next])
             ? &arcs[*next]
             : NULL;
}

static struct arc_overlap
compare_arcs (const struct recording *child, const struct recording *parent)
{
  struct arc_overlap overlap
      = { .differs = child->arcs.count != parent->arcs.count };
  size_t next = 0;
  VECTOR_FOR_EACH (arc, &child->arcs)
    {
      const struct arc *twin = arc_twin (parent, arc, &next);
      overlap.has_own_arc |= !twin;
      overlap.has_more_calls |= twin && arc->count > twin->count;
      overlap.differs |= !twin || twin->count != arc->count;
    }
  return overlap;
}

/* Only C libraries write a profile for each process, with one histogram.  */
static bool
are_comparable (const struct recording *a, const struct recording *b)
{
  return a->range_rule == RANGE_TO_ETEXT && b->range_rule == RANGE_TO_ETEXT
         && a->histograms.count == 1 && b->histograms.count == 1
         && a->histograms.items->size == b->histograms.items->size;
}

static enum kinship
kinship_by (double bits, double needed)
{
  if (bits >= needed)
    return KINSHIP_SHOWN;
  return bits >= fmax (needed / 2, needed - BITS_WITH_OTHER_SIGN)
             ? KINSHIP_LIKELY
             : KINSHIP_NONE;
}

static enum kinship
weigh_after_fork (const struct process_profile *child,
                  const struct process_profile *parent, double bits)
{
  struct arc_overlap overlap
      = compare_arcs (&child->recording, &parent->recording);
  if (overlap.has_own_arc && bits >= BITS_WITH_OWN_ARC)
    return child->samples >= FEW_SAMPLES ? KINSHIP_SHOWN : KINSHIP_LIKELY;
  if (overlap.has_own_arc)
    return child->samples >= FEW_SAMPLES
                   || child->calls > parent->calls + MANY_CALLS
               ? KINSHIP_LIKELY
               : KINSHIP_NONE;
  bool parent_ran_on = parent->samples > child->samples * 5 / 4 + 3;
  return kinship_by (bits, overlap.has_more_calls || parent_ran_on
                               ? BITS_WITH_OTHER_SIGN
                               : BITS_WITH_FORK_ALONE);
}

enum kinship
fork_evidence_weigh (const struct process_profile *child,
                     const struct process_profile *parent, size_t rivals,
                     size_t files)
{
  double bits;
  if (!are_comparable (&child->recording, &parent->recording)
      || !holds_samples (parent->recording.histograms.items,
                         child->recording.histograms.items, &bits))
    return KINSHIP_NONE;
  if (child->reached_fork && parent->reached_fork)
    return weigh_after_fork (child, parent, bits - log2 ((double)rivals));

  /* A library may have forked.  But with the same calls on both sides, one
     file may just be a copy of the other.  */
  enum kinship kinship = kinship_by (
      bits - log2 ((double)rivals * (double)files), BITS_WITHOUT_FORK);
  return kinship != KINSHIP_NONE
                 && compare_arcs (&child->recording, &parent->recording)
                        .differs
             ? kinship
             : KINSHIP_NONE;
}
