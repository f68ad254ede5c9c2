/* The search for the program that fits: the best fit, and among equal fits
   the one that is the fewest folders away from the profile.  */

#ifndef GP_GMON_MATCH_SEARCH_H
#define GP_GMON_MATCH_SEARCH_H

#include "input/profile_file.h"
#include "match/fit.h"
#include "match/image_cache.h"

/* Where the programs of one conversion come from.  */
struct programs
{
  struct image_cache *images;
  struct image *named;         /* By the user; or NULL.  */
  const text_list *candidates; /* In a batch, the programs that it found.  */
  struct bias bias;
  VECTOR (struct image *) held; /* Those that searches have chosen.  */
};

void programs_deinit (struct programs *programs);

/* What is looked for: the program of one PROCESS of FILE or, if MODULE is set,
   that module of a trace.  */
struct wanted
{
  struct profile_file *file;
  size_t process;
  const struct trace_module *module;
  uint16_t machine; /* Of the trace's program, or 0.  */
};

struct found
{
  struct image *image; /* NULL if nothing fits, or if different builds do.  */
  uint64_t bias;
  char *rivals;  /* The two builds that fit equally, or NULL.  */
  char *nearest; /* Why the nearest that does not fit was refused, or NULL.  */
};

void found_deinit (struct found *found);

/* Fill the zeroed FOUND.  Its image stays open as long as PROGRAMS lives.  */
void search_program (struct programs *programs, const struct wanted *wanted,
                     struct found *found);

/* Whether IMAGE has the symbols for RECORDING.  The dynamic linker counts only
   calls to exported functions, which even a stripped library names.  */
static inline bool
image_can_name (const struct image *image, const struct recording *recording)
{
  return !image->stripped || recording->range_rule == RANGE_CODE_PAGES;
}

#endif
