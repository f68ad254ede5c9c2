/* GCC gives no linkage name to a function that only its own file can see, and
   the plain name lacks its scopes.  They are the entries around it.  */

#ifndef GP_GMON_PROGRAM_DWARF_SCOPED_NAME_H
#define GP_GMON_PROGRAM_DWARF_SCOPED_NAME_H

#include <elfutils/libdw.h>

#include "base/arena.h"

/* An entry does not refer to its parent, so the search goes down from the
   unit, and caches the members of each scope.  */
struct scope_cache
{
  struct map members;
  struct arena *arena; /* For the lists of members.  */
};

/* Return FUNCTION's linkage name, or else a name such as "geo::dot" or
   "main::{lambda#2}::operator()"; or NULL.  The caller frees the result.  */
char *scoped_name (struct scope_cache *cache, Dwarf_Die *function);

#endif
