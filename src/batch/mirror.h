/* The output tree of a batch.  An experiment's place depends only on where its
   profile and the tree are, so any number of runs, from any folder and with
   any share of the work, agree on it.  */

#ifndef GP_GMON_BATCH_MIRROR_H
#define GP_GMON_BATCH_MIRROR_H

#include "convert/context.h"

struct mirror
{
  const char *name; /* As the user gave it.  */
  char *parent;   /* The real path of the folder above, with a final slash.  */
  char *settings; /* Those that change an experiment, as text.  */
  int store;      /* See experiment/archive.h.  */
};

/* Create the tree's top, if need be.  */
struct error *mirror_init (struct mirror *mirror, const char *name,
                           const struct settings *settings);
void mirror_deinit (struct mirror *mirror);

/* The place for one recording's experiment.  */
struct slot
{
  char *path;
  char *origin; /* Says what it is made from: source, size, time, settings.  */
};

/* PROCESS is 0 for a file's only recording, and otherwise counts from 1.  */
void slot_init (struct slot *slot, const struct mirror *mirror,
                const char *profile, const struct stat *status,
                size_t process);
void slot_deinit (struct slot *slot);

enum slot_state
{
  SLOT_EMPTY,
  SLOT_STALE,
  SLOT_CURRENT
};

/* Fail if the place is taken by anything but an experiment that a batch made
   from the same source.  */
struct error *slot_inspect (const struct slot *slot, enum slot_state *state);

/* Create the folders above the slot.  */
struct error *slot_prepare (const struct slot *slot);

#endif
