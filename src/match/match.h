/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One process of a profile, paired with its program.  Single conversions,
   batches and --info all come through here.  */

#ifndef GP_GMON_MATCH_MATCH_H
#define GP_GMON_MATCH_MATCH_H

#include "match/trace_modules.h"

struct match
{
  char *name;                  /* Of the file and the process, for messages. */
  struct recording *recording; /* It belongs to the file.  */
  struct image
      *image; /* NULL for a trace or an empty profile, unless it was named.  */
  struct fit fit;             /* Of IMAGE.  */
  loaded_module_list modules; /* An item for each module of a trace.  */
};

void match_deinit (struct match *match);

/* Fill the zeroed MATCH by judging the named program.  RECORDING is one of
   FILE's, as parsed for that program.  */
void match_named (const struct programs *programs,
                  const struct profile_file *file, struct recording *recording,
                  struct match *match);

/* Likewise for the PROCESS of FILE, counted from 0, searching for whatever
   was not named.  Fail if no program is found.  */
struct error *match_process (struct programs *programs,
                             struct profile_file *file, size_t process,
                             struct match *match);

/* Fail, with a next step, if no function could be named.  */
struct error *match_check_names (const struct match *match);

/* Correct RECORDING for IMAGE and its FIT.  Addresses stay those of run time,
   and no sample or call is lost.  */
void recording_reconcile (struct recording *recording,
                          const struct image *image, const struct fit *fit);

#endif
