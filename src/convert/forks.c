/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "convert/forks.h"

#include <inttypes.h>
#include <math.h>

enum
{
  /* Comparing with only this many keeps time linear and memory bounded.  */
  FAMILY_LIMIT = 64,

  /* Sampled bins at most this many bytes apart may be in one loop.  */
  LOOP_GAP = 16
};

/* The accepted chance of taking any two separate runs of a sum for a fork.  */
static const double FALSE_FORK_CHANCE = 1e-6;

/* Profiles that provably come from one run, represented by the one with the
   most samples.  Most families have one member.  */
struct family
{
  char *name;
  struct histogram histogram;
  struct totals totals;
};

static void
family_deinit (struct family *family)
{
  free (family->name);
  free (family->histogram.bins.items);
}

static void
forget_families (struct fork_filter *filter)
{
  VECTOR_FOR_EACH (family, &filter->families)
    family_deinit (family);
  filter->families.count = filter->family_count = 0;
}

void
fork_filter_start_run (struct fork_filter *filter)
{
  forget_families (filter);
  filter->knows_runs = true;
}

void
fork_filter_deinit (struct fork_filter *filter)
{
  forget_families (filter);
  free (filter->families.items);
  free (filter->proved.pair);
  free (filter->possible.pair);
}

/* In glibc, fork stops the child's timer, but the program may start it again.
   Only the imports of a dynamically linked program rule that out.  */
static void
inspect_program (struct fork_filter *filter, const struct image *image)
{
  static const char *const forks[]
      = { "fork", "_Fork", "__fork", "__libc_fork", "daemon", "forkpty" };
  static const char *const timers[]
      = { "setitimer", "__setitimer64", "moncontrol", "monstartup",
          "profil",    "timer_create",  "syscall" };
  for (size_t i = 0; i < ARRAY_SIZE (forks); i++)
    filter->can_fork
        |= image_imports (image, forks[i]) || image_defines (image, forks[i]);
  filter->can_sample_children = !image_imports (image, "__libc_start_main");
  for (size_t i = 0; i < ARRAY_SIZE (timers); i++)
    filter->can_sample_children |= image_imports (image, timers[i]);
  filter->knows_program = true;
}

/* The logarithm of the highest chance that a Poisson count equals COUNT.  */
static double
log_chance_of_count (uint64_t count)
{
  double n = (double)count;
  int sign;
  return count ? n * log (n) - n - lgamma_r (n + 1, &sign) : 0;
}

/* A loop can last equally long in every run, so its total is no evidence;
   only the way in which its samples are scattered is.  A lone sample is not
   such a loop.  */
static double
log_chance_of_loop_total (uint64_t total)
{
  return total > 1 ? log_chance_of_count (total) : 0;
}

/* Return whether WHOLE has all the samples of PART.  If so, estimate the
   CHANCE that a separate run would have the same counts in as many bins.  */
static bool
contains (const struct histogram *whole, const struct histogram *part,
          double *chance)
{
  double log_chance = 0;
  uint64_t loop_total = 0, previous = 0;
  size_t next = 0;
  VECTOR_FOR_EACH (bin, &part->bins)
    {
      const struct bin *others = whole->bins.items;
      while (next < whole->bins.count && others[next].start < bin->start)
        next++;
      if (next == whole->bins.count || others[next].start != bin->start
          || others[next].count < bin->count)
        return false;
      if (others[next].count > bin->count)
        {
          /* Each unequal bin was one more opportunity for a coincidence.  */
          log_chance += M_LN2;
          continue;
        }
      if (bin->start - previous > LOOP_GAP)
        {
          log_chance -= log_chance_of_loop_total (loop_total);
          loop_total = 0;
        }
      log_chance += log_chance_of_count (bin->count);
      loop_total += bin->count;
      previous = bin->start;
    }
  *chance = exp (log_chance - log_chance_of_loop_total (loop_total));
  return true;
}

enum relation
{
  UNRELATED,
  POSSIBLE_FORK,
  PROVED_FORK
};

static enum relation
relate (const struct fork_filter *filter, const struct family *a,
        const struct family *b)
{
  /* Without a call of fork, a library may have forked.  But if the calls are
     equal too, one file is more likely a copy of the other.  */
  if (a->histogram.size != b->histogram.size
      || a->histogram.rate != b->histogram.rate
      || (!filter->can_fork && a->totals.calls == b->totals.calls))
    return UNRELATED;

  double chance = 1, pairs = pow (filter->family_count, 2);
  bool is_nested = a->totals.samples >= b->totals.samples
                       ? contains (&a->histogram, &b->histogram, &chance)
                       : contains (&b->histogram, &a->histogram, &chance);
  if (chance * pairs < FALSE_FORK_CHANCE)
    return filter->can_sample_children ? POSSIBLE_FORK : PROVED_FORK;
  return filter->can_fork && (is_nested || filter->can_sample_children)
             ? POSSIBLE_FORK
             : UNRELATED;
}

static void
tally_add (struct fork_tally *tally, const char *earlier, const char *later)
{
  if (tally->count++ == 0)
    tally->pair = concat (earlier, " and ", later, NULL);
}

/* Remove from HISTOGRAM the samples of PART, all of which it has.  */
static void
subtract (struct histogram *histogram, const struct histogram *part)
{
  size_t next = 0, kept = 0;
  VECTOR_FOR_EACH (bin, &histogram->bins)
    {
      if (next < part->bins.count
          && part->bins.items[next].start == bin->start)
        bin->count -= part->bins.items[next++].count;
      if (bin->count)
        histogram->bins.items[kept++] = *bin;
    }
  histogram->bins.count = kept;
}

static struct family
take_family (struct fork_filter *filter, size_t index)
{
  struct family *slot = &filter->families.items[index], family = *slot;
  memmove (slot, slot + 1, (--filter->families.count - index) * sizeof *slot);
  return family;
}

/* The samples of the family at INDEX are already in the sum, so HISTOGRAM,
   which is NEWCOMER's, keeps only what it has beyond them.  */
static void
join_family (struct fork_filter *filter, size_t index, struct family newcomer,
             struct histogram *histogram)
{
  struct family earlier = take_family (filter, index);
  bool is_larger = newcomer.totals.samples > earlier.totals.samples;
  struct family *smaller = is_larger ? &earlier : &newcomer;
  tally_add (&filter->proved, earlier.name, newcomer.name);
  subtract (histogram, &smaller->histogram);
  filter->removed_samples += smaller->totals.samples;
  filter->removed_seconds += smaller->totals.seconds;
  family_deinit (smaller);
  VECTOR_PUSH (&filter->families, is_larger ? newcomer : earlier);
}

static void
start_family (struct fork_filter *filter, struct family newcomer)
{
  if (filter->families.count == FAMILY_LIMIT)
    {
      struct family oldest = take_family (filter, 0);
      family_deinit (&oldest);
    }
  VECTOR_PUSH (&filter->families, newcomer);
  filter->family_count++;
}

void
fork_filter_apply (struct fork_filter *filter, const struct image *image,
                   const char *name, struct recording *recording)
{
  /* Only C libraries write a profile for each process, with one histogram.  */
  if (recording->range_rule != RANGE_TO_ETEXT
      || recording->histograms.count != 1)
    return;
  if (filter->family_count && !filter->knows_program)
    inspect_program (filter, image);

  struct histogram *histogram = recording->histograms.items;
  struct family newcomer
      = { .name = xstrdup (name),
          .histogram = { .size = histogram->size, .rate = histogram->rate },
          .totals = recording_totals (recording) };
  VECTOR_APPEND (&newcomer.histogram.bins, &histogram->bins);
  const char *possible = NULL;
  for (size_t i = filter->families.count; i-- > 0;)
    {
      const struct family *family = &filter->families.items[i];
      enum relation relation = relate (filter, family, &newcomer);
      if (relation == PROVED_FORK)
        {
          join_family (filter, i, newcomer, histogram);
          return;
        }
      if (relation == POSSIBLE_FORK)
        possible = family->name;
    }
  if (possible)
    tally_add (&filter->possible, possible, name);
  start_family (filter, newcomer);
}

void
fork_filter_describe (const struct fork_filter *filter, text_list *warnings)
{
  const struct fork_tally *proved = &filter->proved,
                          *possible = &filter->possible;
  if (proved->count)
    text_list_add (
        warnings,
        "%s%s share samples from before a fork. Those are counted once: "
        "%" PRIu64 " copies (%.2f s) were left out. All calls are added up, "
        "so those before the fork are repeated; the parent's file alone has "
        "them once. This program does not restart the timer in a child, so "
        "the children's own time was not sampled.",
        proved->pair, proved->count > 1 ? ", among others," : "",
        filter->removed_samples, filter->removed_seconds);
  if (possible->count)
    text_list_add (
        warnings,
        "%s%s may come from one run that forked, and a child starts with a "
        "copy of its parent's samples and calls. The files do not prove "
        "what was copied, so everything is counted in full. %s",
        possible->pair, possible->count > 1 ? ", among others," : "",
        filter->knows_runs ? "The CPU time counts each process once."
                           : "If the run did fork, convert the parent's file "
                             "alone; it usually has the lowest process id.");
}
