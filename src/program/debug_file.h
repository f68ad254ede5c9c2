/* Symbols and lines that were split from a program into a file of their
   own.  */

#ifndef GP_GMON_PROGRAM_DEBUG_FILE_H
#define GP_GMON_PROGRAM_DEBUG_FILE_H

#include "program/object.h"

/* Open the file at PATH as the zeroed DEBUG.  It must be of the same build as
   PROGRAM, which IMAGE describes.  */
struct error *debug_file_open (const struct object *program,
                               const struct image *image, const char *path,
                               struct object *debug);

/* Likewise for the file that PROGRAM's debug link or build id leads to.  If
   there is none, DEBUG stays zeroed and the result, unless NULL, says what is
   wrong with the link.  */
struct error *debug_file_find (const struct object *program,
                               const struct image *image,
                               struct object *debug);

#endif
