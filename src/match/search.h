/* The search for the program that fits, for a batch's profiles and for the
   files that a profile names.  */

#ifndef GP_GMON_MATCH_SEARCH_H
#define GP_GMON_MATCH_SEARCH_H

#include "input/profile_file.h"
#include "match/fit.h"
#include "match/program_index.h"
#include "program/image_cache.h"

/* Where the programs of one conversion come from.  Without an index, only the
   files beside a profile are searched.  */
struct programs
{
  struct image_cache *images;
  struct image *named;         /* By the user; or NULL.  */
  struct program_index *index; /* A batch's; or NULL.  */
  struct bias bias;
  VECTOR (struct image *) held; /* Those that searches have chosen.  */
};

void programs_deinit (struct programs *programs);

/* A file that a profile names.  */
struct recorded_file
{
  const char *path;
  int64_t date;

  /* Whether IMAGE is that file, given CONTEXT.  */
  struct fit (*judge) (const void *context, const struct image *image,
                       struct bias given);
  const void *context;
};

/* What to search for: the RECORDED file if there is one, and otherwise the
   program of one PROCESS of FILE.  RECORDING is the process as it reads
   without a program.  */
struct wanted
{
  struct profile_file *file;
  size_t process;
  const struct recording *recording;
  const struct recorded_file *recorded;
};

struct found
{
  struct image *image; /* NULL if nothing fits, or if different builds do.  */
  struct fit fit;
  char *rival;           /* Another build that fits as well, or NULL.  */
  const char *first;     /* With a rival: the build that it rivals.  */
  const char *tie_break; /* What decided between them, or NULL.  */
  char *nearest; /* Why the nearest that does not fit was refused, or NULL.  */
  size_t untried; /* Builds of the right size that were too far away.  */
  const char *unreadable; /* Why a program could not be indexed, or NULL.  */
};

void found_deinit (struct found *found);

/* Fill the zeroed FOUND.  Its image stays open as long as PROGRAMS lives. Fail
   only if the system could not read a program that may be the right one.  */
struct error *search_program (struct programs *programs,
                              const struct wanted *wanted,
                              struct found *found);

/* Whether IMAGE has the symbols for RECORDING.  Writers that need no special
   build also sample the system's libraries, which name only their exports.  */
static inline bool
image_can_name (const struct image *image, const struct recording *recording)
{
  return !image->stripped || recording->range_rule == RANGE_CODE_PAGES
         || *recording->build_id;
}

#endif
