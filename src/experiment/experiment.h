/* gprofng experiments; doc/architecture.md says what is written and why.  */

#ifndef GP_GMON_EXPERIMENT_EXPERIMENT_H
#define GP_GMON_EXPERIMENT_EXPERIMENT_H

#include "experiment/archive.h"

#define EXPERIMENT_SUFFIX ".er"

/* In an experiment of a batch: what it was made from.  */
#define ORIGIN_FILE "gp-gmon.origin"

/* In a batch with an overview: the profile's page, and its row's figures.  */
#define PAGE_FILE "gp-gmon.html"
#define SUMMARY_FILE "gp-gmon.json"

enum member
{
  MEMBER_MAP,
  MEMBER_FRAMES,
  MEMBER_CLOCK,
  MEMBER_COUNTERS,
  MEMBER_OVERVIEW,
  MEMBER_LOG,
  MEMBER_COUNT
};

/* An experiment in memory.  It is whole before any file is created, so that
   running out of memory leaves nothing behind.  */
struct experiment
{
  struct bytebuf members[MEMBER_COUNT];
  const struct profile *profile;
  mapping_list mappings;
  load_object_list uncached;
};

/* Fill the zeroed EXPERIMENT.  It refers to CACHE and to PROFILE.  */
struct error *experiment_init (struct experiment *experiment,
                               const struct profile *profile,
                               struct object_cache *cache);
void experiment_deinit (struct experiment *experiment);

/* Write the files into the empty directory DIR.  STORE may be NULL.  */
struct error *experiment_write (const struct experiment *experiment, int dir,
                                struct store *store);

/* Fail unless the directory PATH is an experiment, ours or gprofng's, that
   holds nothing else and can be removed.  */
struct error *experiment_check_replaceable (const char *path);

#endif
