/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Things that live exactly as long as one owner, such as a program or a
   profile, and are released together.  A zeroed arena is empty.  */

#ifndef GP_GMON_BASE_ARENA_H
#define GP_GMON_BASE_ARENA_H

#include "base/map.h"

struct arena
{
  VECTOR (struct arena_item) items;
};

/* Release all, the latest first, and leave ARENA empty.  */
void arena_deinit (struct arena *arena);

/* Have RELEASE called on OBJECT when ARENA ends.  Return OBJECT.  */
void *arena_own (struct arena *arena, void *object, void (*release) (void *));

/* Likewise for a BLOCK from malloc, and for a MAP that stays where it is.  */
void *arena_keep (struct arena *arena, void *block);
struct map *arena_own_map (struct arena *arena, struct map *map);

/* Return COUNT zeroed objects of TYPE, or a copy of the one at OBJECT.  */
#define ARENA_NEW(arena, type, count)                                         \
  ((type *)arena_keep (arena, XCNEWVEC (type, count)))
#define ARENA_COPY(arena, type, object)                                       \
  ((type *)arena_keep (arena, XDUP (type, object)))

#endif
