/* Gives a finished profile's modules their lines, before the writers run.  A
   program's DWARF is read once, for any number of profiles and threads.

   gprofng reads a build's lines from the first experiment that it loads, so
   all profiles of a small program share one table, which has every function.
   Each profile of a large program gets a table of the functions in its stacks.
 */

#ifndef GP_GMON_CONVERT_PROFILE_LINES_H
#define GP_GMON_CONVERT_PROFILE_LINES_H

#include <pthread.h>

#include "model/profile.h"
#include "program/dwarf/debug_info.h"

/* Set LOCK and zero the rest.  */
struct line_cache
{
  pthread_mutex_t lock;
  struct map programs;
};

void line_cache_deinit (struct line_cache *cache);

/* Owns the tables that were made for one profile.  */
struct profile_lines
{
  VECTOR (struct module_lines *) trimmed;
};

/* Give PROFILE its lines, which live in the zeroed LINES and in CACHE.  With
   DETAIL_FRAMES, each inlined call becomes a frame, in a further module.  */
struct error *profile_lines_add (struct profile_lines *lines,
                                 struct line_cache *cache,
                                 enum line_detail detail,
                                 struct profile *profile, text_list *warnings);
void profile_lines_deinit (struct profile_lines *lines);

#endif
