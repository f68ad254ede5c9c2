/* The runs that an output tree holds, each once.  */

#ifndef GP_GMON_BATCH_OVERVIEW_RUNS_H
#define GP_GMON_BATCH_OVERVIEW_RUNS_H

#include "base/map.h"
#include "base/text.h"

struct function_value
{
  uint32_t function; /* The number of its name in the tree's map.  */
  double value;
};

/* Runs that differ in this may give the same code different names.  */
enum naming_scheme
{
  NAMES_OF_VERSION_2,
  NAMES_OF_SYMBOLS,
  NAMES_WITH_INLINED
};

struct run
{
  char *name;        /* The profile's path, and its process if there are
                        several.  It is printable.  */
  char *experiment;  /* Its path in the tree.  */
  char *series_path; /* NAME, or what that was before the run was packed.  */
  int64_t date;
  uint64_t size, content; /* Of the profile.  The hash is 0 if unknown.  */

  /* The rest is from its summary.  PROGRAM is NULL if it has none.  */
  char *program, *counter;
  double total, sample_value;
  enum naming_scheme naming;
  VECTOR (struct function_value) sampled; /* The largest comes first.  */
  VECTOR (uint32_t) called;
};

struct runs
{
  VECTOR (struct run) list;
  struct map functions; /* Numbers their names.  */
};

/* Fill the zeroed RUNS from the folder TREE, whose path is real.  */
struct error *runs_init (struct runs *runs, const char *tree);
void runs_deinit (struct runs *runs);

/* Return the length of the start of NAME that is a file on the disk: all of a
   profile's name, or that of its container.  Return 0 if there is none, and
   otherwise set DATE to the file's.  NAME starts in the folder above TREE, or
   else in the root.  */
size_t runs_find_file (const char *tree, const char *name, int64_t *date);

#endif
