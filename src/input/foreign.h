/* Files that no reader takes, and what to tell the user about them.  */

#ifndef GP_GMON_INPUT_FOREIGN_H
#define GP_GMON_INPUT_FOREIGN_H

#include "input/reader.h"

bool foreign_is_apple_profile (struct cursor file);

/* Say what FILE is instead of a profile that can be read.  */
struct error *foreign_explain (struct cursor file);

#endif
