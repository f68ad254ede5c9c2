#include "convert/coverage.h"

#include <inttypes.h>

#include "convert/missing_data.h"

enum
{
  /* A process loses up to one tick, which is much of a shorter run.  */
  FEW_TICKS = 3
};

/* A timer's ticks may exceed the exact time by this share of it.  */
static const double TICK_ERROR = 0.05;

/* The values are in microseconds for one run.  */
static const char *
explain (const struct profile *profile, double sampled, double cpu)
{
  double few = FEW_TICKS * profile->runs.sample_value;
  if (sampled > cpu * (1 + TICK_ERROR) + few)
    return " The excess likely comes from a busy or virtual machine, a forked "
           "child that repeats its parent's samples, a process that was not "
           "waited for, or a wrong --rate.";
  if (2 * sampled >= cpu)
    return sampled > cpu * (1 + TICK_ERROR)
               ? " The excess is only a few ticks."
               : "";
  if (cpu < few)
    return " So short a run is hardly sampled. Repeat the work within it.";
  if (!profile->modules.items[0]->has_libraries)
    return " The rest is likely in the kernel, in threads, or in other "
           "programs that the command ran. Profile one thread of one program "
           "to see more.";
  return " The rest is likely in shared libraries, in mcount itself, which "
         "counts the calls, in threads, in the kernel, or in other programs "
         "that the command ran. " LIBRARY_TIME_CURES ".";
}

void
coverage_describe (struct profile *profile)
{
  double cpu = profile->runs.cpu.sum;
  if (cpu == 0)
    return;
  double sampled = (double)profile_total (profile, METRIC_TIME);
  double seconds = cpu / MICROSECONDS_PER_SECOND;
  uint32_t runs = profile->runs.count;
  AUTO_FREE char *whose
      = runs == 1 ? xstrdup ("the run") : xasprintf ("%" PRIu32 " runs", runs);
  note_list notes = { 0 };
  note_add (&notes, NOTE_COVERAGE,
            "The samples cover %.0f%% of the %.*f s of CPU time that %s "
            "took.%s",
            100 * sampled / cpu, seconds < 0.1 ? 3 : 2, seconds, whose,
            explain (profile, sampled / runs, cpu / runs));
  VECTOR_APPEND (&notes, &profile->notes);
  free (profile->notes.items);
  profile->notes = notes;
}
