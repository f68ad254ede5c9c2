/* The programs that a batch has found, indexed by what their headers say, so
   that a profile is tried only on those that can fit.  The headers are read
   when the first profile needs them.  Any thread may look things up.  */

#ifndef GP_GMON_BATCH_PROGRAM_INDEX_H
#define GP_GMON_BATCH_PROGRAM_INDEX_H

#include <pthread.h>

#include "base/map.h"
#include "match/runtime.h"

struct candidate
{
  char *path; /* As it is shown.  */
  char *file; /* Where it can be opened: PATH, or a copy out of a container. */
  int64_t date;
  unsigned word_size;
  unsigned symbol_kinds; /* See symbols_load_outline.  */
  VECTOR (struct section) code;
  uint64_t segment_end; /* Of the last executable segment.  */
  VECTOR (uint64_t) keys;
  uint64_t code_hash; /* 0 until it is needed.  */
};

/* Candidates that are sorted by path.  */
struct candidate_run
{
  struct candidate *const *items;
  size_t count;
};

/* The copies of one build: they have the same code and kinds of symbols.  */
struct build
{
  uint64_t code_hash;
  struct candidate_run copies;
};

typedef VECTOR (struct build) build_list;

struct keyed_candidate
{
  uint64_t key;
  const struct candidate *candidate;
};

/* The result of a look-up.  */
struct candidates
{
  VECTOR (struct candidate *) by_path, by_build;
  build_list builds; /* Sorted by the hash of the code.  */
  VECTOR (struct keyed_candidate) by_date, by_folder_name;
  struct map unmatched; /* The profiles that none of these has evidence for. */
};

/* Set LOCK and zero the rest.  */
struct program_index
{
  pthread_mutex_t lock;
  VECTOR (struct candidate *) all;
  bool is_built;
  struct map keys; /* From a key to its struct candidates.  */

  /* The first error of the system, or NULL.  Valid after a look-up.  */
  struct error *unreadable;
};

/* All programs must be added before the first look-up.  */
void program_index_add (struct program_index *index, const char *path,
                        const char *file);
void program_index_deinit (struct program_index *index);

/* The programs that RECORDING's build id or range points to.  */
struct candidates *program_index_find (struct program_index *index,
                                       const struct recording *recording);

/* The programs in which RECORDING's range ends with a segment and not with the
   code, as it does with gold.  Many builds share such an end.  */
struct candidates *
program_index_find_segment (struct program_index *index,
                            const struct recording *recording);

/* The programs that choose their range, so that it says nothing of them.  */
struct candidates *program_index_find_free_range (struct program_index *index);

/* The programs whose file has this NAME, in any case.  */
struct candidates *program_index_find_name (struct program_index *index,
                                            const char *name);

/* All the programs that have code, or are damaged.  */
struct candidate_run program_index_all (struct program_index *index);

/* Add to BUILDS a bounded number of CANDIDATES: those that the PATH and DATE
   of a profile favour.  */
void candidates_shortlist (const struct candidates *candidates,
                           const char *path, int64_t date, build_list *builds);

/* Narrow RUN to those that stand next to PATH, up to REACH on each side.  */
struct candidate_run candidates_around (struct candidate_run run,
                                        const char *path, size_t reach);

#endif
