/* Gives a finished profile's modules their lines, before the writers run.  */

#ifndef GP_GMON_CONVERT_PROFILE_LINES_H
#define GP_GMON_CONVERT_PROFILE_LINES_H

#include "model/profile.h"
#include "program/program.h"

/* With DETAIL_FRAMES, each inlined call becomes a frame, in a further module.
 */
struct error *profile_lines_add (

    enum line_detail detail, struct profile *profile, text_list *warnings);

#endif
