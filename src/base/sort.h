/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Sorting and searching arrays of structures by a uint64_t member.  */

#ifndef GP_GMON_BASE_SORT_H
#define GP_GMON_BASE_SORT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define BY_MEMBER_(vector, member)                                            \
  (vector)->items, (vector)->count, sizeof *(vector)->items,                  \
      offsetof (__typeof__ (*(vector)->items), member)

/* Sort in ascending order, in linear time.  Equal items keep their order.  */
#define VECTOR_SORT(vector, member) sort_by_key (BY_MEMBER_ (vector, member))

/* Sort by MEMBER, and equal items by the further members at these offsets.  */
#define VECTOR_SORT_THEN(vector, member, ...)                                 \
  sort_by_keys (BY_MEMBER_ (vector, member),                                  \
                (size_t[]){ __VA_ARGS__, SIZE_MAX })

/* Sort by a function, as qsort does.  That must not be given a null array.  */
#define VECTOR_QSORT(vector, compare)                                         \
  qsort (VECTOR_RESERVE (vector, 0), (vector)->count,                         \
         sizeof (__typeof__ (*(vector)->items)), compare)

/* The number of items of a sorted vector whose MEMBER is at most KEY.  */
#define VECTOR_RANK(vector, member, key)                                      \
  rank_by_key (BY_MEMBER_ (vector, member), key)

void sort_by_key (void *items, size_t count, size_t size, size_t key_offset);

void sort_by_keys (void *items, size_t count, size_t size, size_t key_offset,
                   const size_t *further_offsets);

static inline uint64_t
key_at (const void *items, size_t index, size_t size, size_t key_offset)
{
  uint64_t key;
  memcpy (&key, (const char *)items + index * size + key_offset, sizeof key);
  return key;
}

/* Inline, and with no branch on the keys: every address is looked up.  */
static inline size_t
rank_by_key (const void *items, size_t count, size_t size, size_t key_offset,
             uint64_t key)
{
  size_t first = 0;
  for (; count > 1; count -= count / 2)
    first += key_at (items, first + count / 2, size, key_offset) <= key
                 ? count / 2
                 : 0;
  return first + (count && key_at (items, first, size, key_offset) <= key);
}

#endif
