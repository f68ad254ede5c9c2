/* Where a program forks, as far as its symbols and its code tell.  */

#ifndef GP_GMON_CONVERT_FORK_SITES_H
#define GP_GMON_CONVERT_FORK_SITES_H

#include "model/image.h"
#include "model/recording.h"

struct fork_sites
{
  const struct image *image;
  bool can_fork;     /* The program has or imports a function that forks.  */
  bool shows_calls;  /* Calls of those functions can be found in its code.  */
  uint8_t *verdicts; /* For each function, once it has been asked about.  */
};

void fork_sites_init (struct fork_sites *sites, const struct image *image);
void fork_sites_deinit (struct fork_sites *sites);

/* Whether FUNCTION, which may be NULL, has a direct call that forks.  */
bool fork_sites_has (struct fork_sites *sites,
                     const struct function *function);

/* Whether the process of RECORDING ran code that forks.  If the program can
   fork and its code does not tell, that is taken to be so.  */
bool fork_sites_were_reached (struct fork_sites *sites,
                              const struct recording *recording);

#endif
