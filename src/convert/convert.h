/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The one pipeline: profiles are matched to their program, added up, given
   stacks, and written.  A batch runs it once for each process.  */

#ifndef GP_GMON_CONVERT_CONVERT_H
#define GP_GMON_CONVERT_CONVERT_H

#include "convert/context.h"
#include "convert/outputs.h"
#include "match/match.h"

#define ALL_PROCESSES SIZE_MAX

struct conversion;

/* All of it belongs to the conversion, or to its context.  */
struct conversion_result
{
  const struct image *program; /* NULL if none was found, and for reports.  */
  const struct totals *totals;
  const text_list *warnings;
  const struct table *table; /* Empty until the conversion is finished.  */
};

/* For NAMED and FINDER, see struct programs.  With --per-file, stacks are made
   on this many THREADS.  */
struct conversion *conversion_new (struct context *context,
                                   struct image *named,
                                   const struct program_finder *finder,
                                   unsigned threads);
void conversion_release (struct conversion **pointer);

/* The profiles that follow are of one run, which took CPU_TIME microseconds.
   Without this, each file counts as a run.  */
void conversion_start_run (struct conversion *conversion, uint64_t cpu_time);

/* Add one PROCESS of FILE, counted from 0, or all of them.  Of several, those
   of other programs are left out with a warning.  */
struct error *conversion_add (struct conversion *conversion,
                              struct profile_file *file, size_t process);

/* Add the recording of MATCH, which may then only be released.  */
struct error *conversion_add_match (struct conversion *conversion,
                                    const struct match *match);

/* Skip PATH, which is an empty file among others.  It keeps its thread, so
 * that the later files keep their numbers.  */
void conversion_add_empty (struct conversion *conversion, const char *path);

/* What outputs need besides the stacks.  */
struct output_needs
{
  bool lines, inlined_callees;
  bool sources; /* Only if the settings ask for them.  */
};

/* Make the table.  Nothing can be added afterwards.  */
struct error *conversion_finish (struct conversion *conversion,
                                 struct output_needs needs);

/* Finish, and write.  After a failure, no output has been created or changed.
 */
struct error *conversion_write (struct conversion *conversion,
                                struct outputs *outputs);

/* Return what is known so far.  */
struct conversion_result
conversion_result (const struct conversion *conversion);

#endif
