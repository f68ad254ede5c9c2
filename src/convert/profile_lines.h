/* Gives a finished profile's modules their lines, before the writers run.  */

#ifndef GP_GMON_CONVERT_PROFILE_LINES_H
#define GP_GMON_CONVERT_PROFILE_LINES_H

#include "model/profile.h"
#include "program/program.h"

/* What one profile has taken from its programs.  */
struct profile_lines
{
  VECTOR (struct program_lines *) taken;
};

/* Give PROFILE its lines, which live in the zeroed LINES.  With
   DETAIL_FRAMES, each inlined call becomes a frame, in a further module.  */
struct error *profile_lines_add (struct profile_lines *lines,

                                 enum line_detail detail,
                                 struct profile *profile, text_list *warnings);
void profile_lines_deinit (struct profile_lines *lines);

#endif
