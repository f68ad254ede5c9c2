/* Choosing a profile's program: the best fit, and among equal fits the one
   that is the fewest folders away.  */

#ifndef GP_GMON_BATCH_CANDIDATES_H
#define GP_GMON_BATCH_CANDIDATES_H

#include "convert/context.h"

/* A program is loaded when it is first tried.  */
struct candidate
{
  const char *path;
  size_t depth;
  struct image *_Atomic image;
  atomic_bool stays_open; /* Otherwise it is open only while it is in use.  */
};

struct candidates
{
  struct context *context;
  struct candidate *all; /* Sorted by path.  */
  size_t count;
  atomic_long open_room; /* How many more may stay open.  */
};

/* The program that was chosen for a profile.  */
struct choice
{
  struct image *image;
  uint64_t bias;
  struct image_cache *lender; /* Who gets IMAGE back, if anyone.  */
};

void choice_deinit (struct choice *choice);

/* PROGRAMS is sorted, has absolute paths, and outlives CANDIDATES.  At most
   OPEN_LIMIT of them stay open.  */
void candidates_init (struct candidates *candidates, struct context *context,
                      const text_list *programs, long open_limit);
void candidates_deinit (struct candidates *candidates);

/* Choose for the RECORDING in the file PATH.  Fail if nothing fits, or if
   different builds are left.  Any thread may call this.  */
struct error *candidates_choose (struct candidates *candidates,
                                 const char *path,
                                 const struct recording *recording,
                                 struct choice *choice);

#endif
