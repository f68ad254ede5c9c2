/* What a program shows about its recording that the file alone does not.  */

#ifndef GP_GMON_MATCH_RECONCILE_H
#define GP_GMON_MATCH_RECONCILE_H

#include "match/fit.h"

/* Correct RECORDING, which is not a trace, for IMAGE and its FIT.  Addresses
   stay those of run time, and no sample or call is lost.  */
void recording_reconcile (struct recording *recording,
                          const struct image *image, const struct fit *fit);

#endif
