/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Trying programs on a profile, and choosing among those that fit.  Only the
   files that the profile names are found here; a batch offers more.  */

#ifndef GP_GMON_MATCH_SEARCH_H
#define GP_GMON_MATCH_SEARCH_H

#include "input/input.h"
#include "match/fit.h"
#include "match/runtime.h"
#include "program/image_cache.h"

struct program_search;

/* TRY_MORE calls search_try for any further programs that may fit.  */
struct program_finder
{
  void (*try_more) (const struct program_finder *finder,
                    struct program_search *search);
};

/* Where the programs of one conversion come from.  */
struct programs
{
  struct image_cache *images;
  struct image *named;                 /* By the user; or NULL.  */
  const struct program_finder *finder; /* A batch's; or NULL.  */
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

/* What decides between programs that fit equally well.  */
struct standing
{
  const char *path;
  int64_t date;
  size_t distance; /* From the profile, in folders: up and then down.  */
  size_t cost; /* Without those of one name, as in runs/2025, builds/2025.  */
};

/* The distances of a recorded file.  Its recorded path ranks just below the
   profile's own folder, and a name in another case just below the exact one.
 */
enum
{
  OTHER_CASE_STEP = 1,
  RECORDED_PATH_STEP = 2,
  FOLDER_STEP = 4
};

enum
{
  MERIT_OF_CERTAINTY = 2,
  MERIT_OF_RECORD = 4 /* A finder adds it, if it knows the build.  */
};

/* A program that was tried, and fits.  */
struct trial
{
  struct image *image; /* Held in its cache.  */
  struct fit fit;
  unsigned merit; /* More is better, however far away.  */
  uint64_t code;  /* Equal for builds with the same code.  */
  struct standing standing;
};

struct program_search
{
  struct programs *programs;
  const struct wanted *wanted;
  struct found *found;
  VECTOR (struct trial) fitting;
  bool has_evidence;
  bool needs_evidence; /* While it is set, any other program is ignored.  */
  struct error *error; /* The first of the system.  */
  size_t nearest_distance; /* These two are of the nearest in FOUND.  */
  uint64_t nearest_misfit;
};

/* Try the program of that STANDING, which can be opened as FILE.  Return NULL
   unless it fits.  The result is valid until the next call.  */
struct trial *search_try (struct program_search *search, const char *file,
                          struct standing standing);

/* Whether a program of this DATE cannot be the file that wrote the profile. */
bool search_is_after_run (const struct program_search *search, int64_t date);

bool search_prefers (const struct program_search *search, struct standing a,
                     struct standing b);

/* Whether IMAGE has the symbols for RECORDING.  Writers that need no special
   build also sample the system's libraries, which name only their exports.  */
static inline bool
image_can_name (const struct image *image, const struct recording *recording)
{
  return !image->stripped || recording->range_rule == RANGE_CODE_PAGES
         || *recording->build_id;
}

#endif
