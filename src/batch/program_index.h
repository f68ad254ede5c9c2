/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The programs that a batch has found, indexed by what their headers say, so
   that a profile is tried only on those that can fit.  The headers are read
   when the first profile needs them.  Any thread may search.  */

#ifndef GP_GMON_BATCH_PROGRAM_INDEX_H
#define GP_GMON_BATCH_PROGRAM_INDEX_H

#include "batch/origin.h"
#include "match/search.h"

/* Set LOCK and zero the rest.  */
struct program_index
{
  pthread_mutex_t lock;
  VECTOR (struct candidate) all;
  struct map groups;        /* By a key that their programs share.  */
  struct error *unreadable; /* The first error of the system, or NULL.  */
};

/* Add the program that is called PATH and can be opened as FILE.  Both outlive
   INDEX.  All must be added before the first search.  */
void program_index_add (struct program_index *index, const char *path,
                        const char *file);
void program_index_deinit (struct program_index *index);

/* Try those programs that can fit.  If RECORDED is not NULL, the build that it
   records beats all others.  */
void program_index_search (struct program_index *index,
                           struct program_search *search,
                           const struct origin *recorded);

/* Whether only a nearer program can be better than TRIAL's.  */
bool trial_is_conclusive (const struct program_search *search,
                          const struct trial *trial,
                          const struct origin *recorded);

#endif
