/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/arena.h"

struct arena_item
{
  void *object;
  void (*release) (void *);
};

void
arena_deinit (struct arena *arena)
{
  for (size_t i = arena->items.count; i-- > 0;)
    arena->items.items[i].release (arena->items.items[i].object);
  free (arena->items.items);
  *arena = (struct arena){ 0 };
}

void *
arena_own (struct arena *arena, void *object, void (*release) (void *))
{
  VECTOR_PUSH (&arena->items, (struct arena_item){ object, release });
  return object;
}

void *
arena_keep (struct arena *arena, void *block)
{
  return arena_own (arena, block, free);
}

static void
release_map (void *map)
{
  map_deinit (map);
}

struct map *
arena_own_map (struct arena *arena, struct map *map)
{
  return arena_own (arena, map, release_map);
}
