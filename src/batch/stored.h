/* An experiment in a batch's tree.  Its ORIGIN_FILE says what it was made
   from. A stored experiment never gets worse: one of the same run replaces it
   only if that has the same build, and at least the same symbols and lines. */

#ifndef GP_GMON_BATCH_STORED_H
#define GP_GMON_BATCH_STORED_H

#include "experiment/store.h"
#include "model/profile.h"
#include "model/recording.h"

struct stored
{
  /* What is wanted there.  */
  char *path;
  char *source;              /* The profile's path, as printable text.  */
  const struct stat *status; /* The profile's; or NULL, not to compare it.  */
  uint64_t content;          /* A hash of the profile; or 0, likewise.  */
  const char *settings;      /* Lines of text.  */
  bool needs_page;
  struct store *store;
  struct totals totals; /* Those of the experiment, if it is up to date.  */

  /* What stored_inspect has found.  */
  bool exists, is_current, has_page;
  char *origin;
  struct stat folder;

  bool is_same_build; /* What stored_check_replacement has found.  */
};

void stored_deinit (struct stored *stored);

/* Fail if the place is taken by anything but an experiment that a batch made
   from the same source.  */
struct error *stored_inspect (struct stored *stored);

/* Whether the experiment is undamaged, and known to be of the same run.  */
bool stored_can_stay (const struct stored *stored);

/* Fail if an experiment of PROFILE would be worse than the stored one.  */
struct error *stored_check_replacement (struct stored *stored,
                                        const struct profile *profile);

/* Complete PROFILE's new experiment, which is open as DIR.  */
struct error *stored_write_origin (const struct stored *stored,
                                   const struct profile *profile, int dir);

/* Give the new experiment FRESH all that was added to the stored one.  */
struct error *stored_carry_over (const struct stored *stored,
                                 const char *fresh);

#endif
