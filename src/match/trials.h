/* The programs that were tried for a profile and fit it, and the choice among
   them.  */

#ifndef GP_GMON_MATCH_TRIALS_H
#define GP_GMON_MATCH_TRIALS_H

#include "match/fit.h"
#include "match/nearness.h"

struct trial
{
  struct image *image; /* Held in its cache.  */
  struct fit fit;
  unsigned merit; /* More is better, however far away.  */
  uint64_t code;  /* Equal for builds with the same code.  */
  struct nearness nearness;
};

typedef VECTOR (struct trial) trial_list;

void trial_list_deinit (trial_list *trials);

struct selection
{
  struct trial *chosen;
  const struct trial *rival; /* A different build with the same merit.  */
  bool is_ambiguous;
  const char *tie_break; /* Unless it was the distance, or there was no tie. */
};

/* Choose among TRIALS, which is not empty, for a profile of this DATE.  */
struct selection trials_select (trial_list *trials, int64_t date);

#endif
