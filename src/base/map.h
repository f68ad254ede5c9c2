/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A hash map from byte strings to pointers.  Entries are also numbered in the
   order of insertion, so a map can intern its keys.  A zeroed map is empty. */

#ifndef GP_GMON_BASE_MAP_H
#define GP_GMON_BASE_MAP_H

#include "base/vector.h"

/* An entry stays at its address for as long as the map lives.  */
struct map_entry
{
  const char *key; /* The map's own copy, followed by a null byte.  */
  size_t key_size;
  uint32_t number; /* Its index in the map's entries.  */
  void *value;     /* NULL at first.  The map does not own it.  */
};

struct map_slot
{
  uint32_t hash;
  uint32_t rank; /* An entry's number plus 1; 0 if the slot is free.  */
};

struct map
{
  VECTOR (struct map_entry *) entries;
  struct map_slot *slots; /* Probed linearly, and at most half full.  */
  size_t slot_count;      /* A power of 2.  */
};

void map_deinit (struct map *map);

/* Return the entry for KEY, or NULL.  A struct that is used as a key must have
   no padding.  */
struct map_entry *map_find (const struct map *map, const void *key,
                            size_t size);

/* Return the entry for KEY, inserting it if it is new.  */
struct map_entry *map_insert (struct map *map, const void *key, size_t size);

static inline struct map_entry *
map_find_text (const struct map *map, const char *text)
{
  return map_find (map, text, strlen (text));
}

static inline struct map_entry *
map_insert_text (struct map *map, const char *text)
{
  return map_insert (map, text, strlen (text));
}

#endif
