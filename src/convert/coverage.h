/* How much of the CPU time that the kernel measured is in the samples.  */

#ifndef GP_GMON_CONVERT_COVERAGE_H
#define GP_GMON_CONVERT_COVERAGE_H

#include "model/profile.h"

/* Put a note on that before all of PROFILE's others, if it has a CPU time.  */
void coverage_describe (struct profile *profile);

#endif
