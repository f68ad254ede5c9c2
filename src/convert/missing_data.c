/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "convert/missing_data.h"

#include <inttypes.h>

#include <errno.h>

#include "program/machine/mcount.h"

/* Counting this many calls takes longer than a few ticks of the timer.  */
#define LONG_RUN_CALLS 5000000

bool
is_known_without_pg (const struct image *program)
{
  return program && runtime_has_names (program)
         && !image_calls_mcount (program);
}

struct explanation
why_no_samples (const struct image *program, enum range_rule rule,
                struct address_range range, uint64_t calls)
{
  if (rule == RANGE_CODE_PAGES)
    return (struct explanation){
      "the library hardly ran, or the program was built with -pg, which takes "
      "over the timer that LD_PROFILE needs",
      "Use a build without -pg, and give it real work"
    };
  if (rule != RANGE_TO_ETEXT)
    return (struct explanation){
      "the run was too short, or the timer that takes samples did not run",
      "Run it for longer"
    };
  if (program && runtime_was_moved (program)
      && program->landmarks.entry >= range.high)
    return (struct explanation){
      "the program's code was moved out of the profiled range after linking, "
      "as llvm-bolt does",
      "Link it with -no-pie, or profile it as the linker wrote it"
    };
  if (program && range_misses_main (range, program))
    return (struct explanation){
      "main lies outside the profiled range, so the time may all be there",
      "Compile with -fno-reorder-functions, or give monstartup a wider range"
    };
  if (program && program->has_code && !program->has_libraries)
    return (struct explanation){ "the run was too short, or it only waited",
                                 "Run it for longer" };
  /* The cures are those of GNU/Linux.  */
  if (program && program->has_code
      && !image_imports (program, "__libc_start_main"))
    return (struct explanation){
      "its time was in shared libraries, or the run was too short",
      "Run it for longer, or link its libraries statically"
    };
  return (struct explanation){
    calls >= LONG_RUN_CALLS
        ? "its time was in shared libraries, where mcount is too"
        : "its time was in shared libraries, or the run was too short",
    LIBRARY_TIME_CURES
  };
}

struct explanation
why_no_calls (const struct image *program)
{
  if (is_known_without_pg (program))
    return (struct explanation){
      "the program was linked with -pg, but not compiled with it",
      "Compile with -pg too, to get calls and a call tree"
    };
  if (!program || !image_calls_mcount (program))
    return (struct explanation){
      "either the program was not compiled with -pg, or all calls were "
      "inlined",
      "Give the program with its symbols, to tell which"
    };
  return (struct explanation){
    "every function that ran was inlined, has no call to mcount, or was "
    "called from a library, as main is",
    "To see inlined functions, compile with -g and convert with --inline; to "
    "count their calls, compile with -fno-inline"
  };
}

struct error *
why_no_file (const struct image *program, const char *path, struct error *err)
{
  if (!err || err->code != ENOENT || !strstr (lbasename (path), "gmon"))
    return err;
  if (program && runtime_is_hosted (program) && runtime_lacks_writer (program))
    return error_append (err, ". The program writes none, because it was not "
                              "linked with -pg");
  if (!program)
    error_append (err, ". Only a program that was linked with -pg writes one");
  return error_append (err, ". The program must end by exit or by "
                            "returning from main, not by a signal, _exit or "
                            "exec. It writes into the folder that it is in by "
                            "then, under the name in GMON_OUT_PREFIX if that "
                            "is set");
}

enum
{
  /* A process loses up to one tick, which is much of a shorter run.  */
  FEW_TICKS = 3
};

/* A timer's ticks may exceed the exact time by this share of it.  */
static const double TICK_ERROR = 0.05;

/* The values are in microseconds for one run.  */
static const char *
explain_coverage (const struct profile *profile, double sampled, double cpu)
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
describe_coverage (const struct profile *profile, note_list *notes)
{
  double cpu = profile->runs.cpu.sum;
  if (cpu == 0)
    return;
  double sampled = (double)profile_total (profile, METRIC_TIME);
  double seconds = cpu / MICROSECONDS_PER_SECOND;
  uint32_t runs = profile->runs.count;
  AUTO_FREE char *whose
      = runs == 1 ? xstrdup ("the run") : xasprintf ("%" PRIu32 " runs", runs);
  note_add (notes, NOTE_COVERAGE,
            "The samples cover %.0f%% of the %.*f s of CPU time that %s "
            "took.%s",
            100 * sampled / cpu, seconds < 0.1 ? 3 : 2, seconds, whose,
            explain_coverage (profile, sampled / runs, cpu / runs));
}
