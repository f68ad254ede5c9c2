/* What a program's symbols show about the way that it is started and
   profiled.  Each test looks through the whole table.  */

#ifndef GP_GMON_MATCH_RUNTIME_H
#define GP_GMON_MATCH_RUNTIME_H

#include "model/image.h"

/* Whether it runs on an operating system's C library.  Firmware does not.  */
bool runtime_is_hosted (const struct image *image);

/* Whether it has none of the code that writes a profile.  This is false if its
   names are not known.  */
bool runtime_lacks_profiling (const struct image *image);

/* Whether it calls monstartup itself, with any range that it likes.  */
bool runtime_sets_own_range (const struct image *image);

/* Whether that range is likely to end at etext.  */
bool runtime_uses_etext (const struct image *image);

#endif
