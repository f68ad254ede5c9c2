/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An experiment in a batch's tree.  It is never changed or deleted, except
   that its page may be added.  If a new one takes its place, it stays as
   NAME.~1~.er, or with the next free number.  */

#ifndef GP_GMON_BATCH_STORED_H
#define GP_GMON_BATCH_STORED_H

#include "batch/mirror.h"
#include "batch/origin.h"
#include "convert/convert.h"

/* How what is stored relates to what is wanted.  */
enum stored_state
{
  STORED_NO_SUCH_RUN,
  STORED_DAMAGED,
  STORED_OTHER_OPTIONS, /* These two need the recorded build.  */
  STORED_WITHOUT_PAGE,
  STORED_KEPT, /* These three are final.  */
  STORED_CURRENT,
  STORED_WRITTEN
};

struct stored
{
  const struct mirror *mirror;
  char *path;
  struct origin wanted, found;
  enum stored_state state;
  text_list notes;
  bool exists, is_damaged, has_page;
  struct stat folder;
};

/* Fill the zeroed STORED with RUN's place in the tree.  STATUS is the
   profile's, or zero if only its content is known.  Fail if the place holds
   anything but an experiment that a batch made from the same path.  */
struct error *stored_init (struct stored *stored, const struct mirror *mirror,
                           const struct run_id *run,
                           const struct stat *status);
void stored_deinit (struct stored *stored);

static inline bool
stored_is_final (const struct stored *stored)
{
  return stored->state >= STORED_KEPT;
}

/* Return the origin that records which build wrote the run, or NULL.  */
const struct origin *stored_recorded_build (const struct stored *stored);

/* Finish CONVERSION, and store its experiment or add its page.  */
struct error *stored_update (struct stored *stored,
                             struct conversion *conversion);

/* If the old experiment still serves, turn ERR into a note and return NULL.
   Otherwise return ERR.  */
struct error *stored_keep (struct stored *stored, struct error *err);

#endif
