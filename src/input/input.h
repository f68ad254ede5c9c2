/* Profiles in every supported format, told apart by their content.  */

#ifndef GP_GMON_INPUT_INPUT_H
#define GP_GMON_INPUT_INPUT_H

#include "input/hints.h"
#include "model/recording.h"

/* Append a checked and normalised recording for each process in DATA.  Errors
   name no file, and the date is set only if the data holds one.  */
struct error *input_parse (const unsigned char *data, size_t size,
                           const struct input_hints *hints,
                           recording_list *recordings);

/* Whether the regular file PATH claims to be a profile, sound or not.  For
   most other files this reads only a few bytes.  After false, errno is 0
   unless the file could not be read.  */
bool input_is_profile (const char *path);

/* Fail, listing the choices, unless NAME is a value for --format.  */
struct error *input_check_format (const char *name);

#endif
