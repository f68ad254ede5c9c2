/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/map.h"

#include "base/hash.h"

void
map_deinit (struct map *map)
{
  VECTOR_FOR_EACH (entry, &map->entries)
    free (*entry);
  free (map->entries.items);
  free (map->slots);
}

/* Return the slot that holds KEY, or the free one where it belongs.  */
static struct map_slot *
find_slot (const struct map *map, uint32_t hash, const void *key, size_t size)
{
  for (size_t i = hash;; i++)
    {
      struct map_slot *slot = &map->slots[i & (map->slot_count - 1)];
      if (!slot->rank)
        return slot;
      if (slot->hash != hash)
        continue;
      const struct map_entry *entry = map->entries.items[slot->rank - 1];
      if (entry->key_size == size && memcmp (entry->key, key, size) == 0)
        return slot;
    }
}

static void
grow (struct map *map)
{
  AUTO_FREE struct map_slot *old = map->slots;
  size_t old_count = map->slot_count;
  map->slot_count = max_u64 (8, 2 * old_count);
  map->slots = XCNEWVEC (struct map_slot, map->slot_count);
  for (size_t i = 0; i < old_count; i++)
    if (old[i].rank)
      {
        size_t place = old[i].hash;
        while (map->slots[place & (map->slot_count - 1)].rank)
          place++;
        map->slots[place & (map->slot_count - 1)] = old[i];
      }
}

struct map_entry *
map_find (const struct map *map, const void *key, size_t size)
{
  if (!map->slots)
    return NULL;
  uint32_t hash = (uint32_t)hash_bytes (0, key, size);
  uint32_t rank = find_slot (map, hash, key, size)->rank;
  return rank ? map->entries.items[rank - 1] : NULL;
}

struct map_entry *
map_insert (struct map *map, const void *key, size_t size)
{
  if (2 * map->entries.count >= map->slot_count)
    grow (map);
  uint32_t hash = (uint32_t)hash_bytes (0, key, size);
  struct map_slot *slot = find_slot (map, hash, key, size);
  if (!slot->rank)
    {
      struct map_entry *entry = xmalloc (sizeof *entry + size + 1);
      char *copy = (char *)(entry + 1);
      *(char *)mempcpy (copy, key, size) = '\0';
      *entry = (struct map_entry){ copy, size, (uint32_t)map->entries.count,
                                   NULL };
      VECTOR_PUSH (&map->entries, entry);
      *slot = (struct map_slot){ hash, entry->number + 1 };
    }
  return map->entries.items[slot->rank - 1];
}
