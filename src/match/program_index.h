/* The programs that a batch has found, indexed by what their headers say, so
   that a profile is tried only on those that can fit.  The headers are read
   when the first profile needs them.  Any thread may look things up.  */

#ifndef GP_GMON_MATCH_PROGRAM_INDEX_H
#define GP_GMON_MATCH_PROGRAM_INDEX_H

#include <pthread.h>

#include "model/recording.h"
#include "symbols/summary.h"

struct candidate
{
  char *path; /* As it is shown.  */
  char *file; /* Where it can be opened: PATH, or a copy out of a container. */
  struct program_summary summary;
  uint64_t code_hash; /* 0 until it is needed.  */
};

/* Candidates that are sorted by path.  */
struct candidate_run
{
  struct candidate *const *items;
  size_t count;
};

/* In each run, all have the same code and the same kinds of symbols.  */
typedef VECTOR (struct candidate_run) candidate_groups;

/* The result of a look-up.  */
struct candidates
{
  struct candidate_run by_path;
  candidate_groups groups; /* Sorted by the hash of the code.  */
};

struct index_key
{
  uint64_t key;
  struct candidate *candidate;
};

/* Set LOCK and zero the rest.  */
struct program_index
{
  pthread_mutex_t lock;
  VECTOR (struct candidate *) all;
  bool is_built;
  VECTOR (struct candidate *) usable; /* Those with code, sorted by path.  */
  VECTOR (struct index_key) keys;     /* Sorted.  */
  struct htab *answers;               /* To earlier look-ups.  */
};

/* No look-up may be under way, and earlier results become invalid.  */
void program_index_add (struct program_index *index, const char *path,
                        const char *file);
void program_index_deinit (struct program_index *index);

/* The programs that RECORDING's build id or range points to.  */
const struct candidates *
program_index_find (struct program_index *index,
                    const struct recording *recording);

/* The programs that choose their range, so that it says nothing of them.  */
const struct candidates *
program_index_find_free_range (struct program_index *index);

/* The programs whose file has this NAME, in any case.  */
const struct candidates *program_index_find_name (struct program_index *index,
                                                  const char *name);

struct candidate_run program_index_all (struct program_index *index);

/* Return a view of the groups that have the code of MEMBER.  */
candidate_groups candidates_with_code (const struct candidates *candidates,
                                       const struct candidate *member);

/* Narrow RUN to those that stand next to PATH, up to REACH on each side.  */
struct candidate_run candidates_around (struct candidate_run run,
                                        const char *path, size_t reach);

#endif
