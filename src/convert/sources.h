/* Chooses the source files to store in an experiment or a page.  */

#ifndef GP_GMON_CONVERT_SOURCES_H
#define GP_GMON_CONVERT_SOURCES_H

#include "model/profile.h"

/* Fill PROFILE's sources with the files of the functions that ran.  Those that
   are missing, or newer than the build, are named in WARNINGS instead.  */
void sources_choose (struct profile *profile, text_list *warnings);

#endif
