/* A C library samples only the executable.  This notices the signs that much
   of a run was spent in shared libraries, and so is missing.  */

#ifndef GP_GMON_CONVERT_LIBRARY_TIME_H
#define GP_GMON_CONVERT_LIBRARY_TIME_H

#include "model/image.h"
#include "model/note.h"
#include "model/recording.h"

/* The one text of the cures.  It is a sentence without its full stop.  */
#define LIBRARY_TIME_CURES                                                    \
  "To see the time in shared libraries, run the program under 'gprofng "      \
  "collect app'; or build your libraries into it (CMake: "                    \
  "-DBUILD_SHARED_LIBS=OFF, libtool: --disable-shared); or, in a build "      \
  "without -pg, set LD_PROFILE to one library's SONAME"

struct library_signs
{
  uint64_t calls_out; /* Into libraries that were built with -pg.  */
  uint64_t samples, samples_in_stubs;
  double calls, seconds;
};

/* BIAS is RECORDING's load bias.  */
void library_signs_add (struct library_signs *signs,
                        const struct recording *recording,
                        const struct image *image, uint64_t bias);

void library_signs_warn (const struct library_signs *signs,
                         text_list *warnings);

/* Add a note if counting the calls must have outlasted all the samples.  */
void library_signs_describe (const struct library_signs *signs,
                             note_list *notes);

#endif
