/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Steps of the pipeline that keep no state.  Each has a file of its own.  */

#ifndef GP_GMON_CONVERT_STEPS_H
#define GP_GMON_CONVERT_STEPS_H

#include "match/match.h"
#include "program/program.h"

/* Add MATCH's trace to PROFILE, from FIRST_THREAD and START microseconds on.
   Samples outside all its modules are kept, with a sentence in WARNINGS.  */
void trace_add_to_profile (const struct match *match, uint32_t first_thread,
                           uint64_t start, struct profile *profile,
                           text_list *warnings);

/* Give a finished PROFILE's modules their lines.  With DETAIL_FRAMES, each
   inlined call becomes a frame, in a further module.  */
struct error *profile_lines_add (enum line_detail detail,
                                 struct profile *profile, text_list *warnings);

/* Fill PROFILE's sources with the files of the functions that ran.  Those that
   are missing, or newer than the build, are named in WARNINGS instead.  */
void sources_choose (struct profile *profile, text_list *warnings);

#endif
