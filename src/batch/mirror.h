/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The output tree of a batch.  An experiment's place depends only on where its
   profile and the tree are, so any number of runs, from any folder and with
   any share of the work, agree on it.  */

#ifndef GP_GMON_BATCH_MIRROR_H
#define GP_GMON_BATCH_MIRROR_H

#include "batch/scan.h"

struct mirror
{
  const char *name; /* As the user gave it.  */
  char *parent; /* The real path of the folder above, with a final slash.  */
  const struct settings *settings;
  char *options; /* Those settings that change an experiment, as text.  */
  bool needs_pages;
  int shared; /* See experiment_write.  */
};

/* Create the tree's top, if need be.  */
struct error *mirror_init (struct mirror *mirror, const char *name,
                           const struct settings *settings, bool needs_pages);
void mirror_deinit (struct mirror *mirror);

/* Return PATH, which is absolute, as the tree knows it.  */
const char *mirror_source (const struct mirror *mirror, const char *path);

/* Return the path of the experiment for a PROCESS of SOURCE.  IS_OLD gives the
   one that earlier versions chose, which seldom differs: up to 3.0 a profile's
   name could end in ".~1~", and up to 2.0 it was cut inside a character.  */
char *mirror_place (const struct mirror *mirror, const char *source,
                    size_t process, bool is_old);

/* One process of a profile.  */
struct run_id
{
  const char *path;
  size_t process;       /* 0 for a file's only recording; otherwise from 1.  */
  uint64_t content;     /* A hash of the file; 0 until that is read.  */
  struct totals totals; /* Likewise.  */
};

/* The tree lists the runs of each container that was converted without a
   failure, so that it need not be read again.  A list that is missing or
   damaged costs only that reading.  */
typedef VECTOR (struct run_id) run_list;

void mirror_save_runs (const struct mirror *mirror,
                       const struct found_file *container,
                       const run_list *runs);

/* Return whether CONTAINER is unchanged since then.  If so, fill RUNS, whose
   paths belong to PATHS.  */
bool mirror_load_runs (const struct mirror *mirror,
                       const struct found_file *container, run_list *runs,
                       text_list *paths);

#endif
