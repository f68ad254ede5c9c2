/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Growable arrays of any type.  A zeroed vector is empty.  The macros take
   the vector's address and evaluate it more than once.  */

#ifndef GP_GMON_BASE_VECTOR_H
#define GP_GMON_BASE_VECTOR_H

#include "base/util.h"

#define VECTOR(type)                                                          \
  struct                                                                      \
  {                                                                           \
    type *items;                                                              \
    size_t count, capacity;                                                   \
  }

/* Make room for EXTRA more items.  */
#define VECTOR_RESERVE(vector, extra)                                         \
  ((vector)->items = vector_grow ((vector)->items, &(vector)->capacity,       \
                                  (vector)->count + (extra),                  \
                                  sizeof (__typeof__ (*(vector)->items))))

/* Append a value, which must not refer to the vector itself.  */
#define VECTOR_PUSH(vector, ...)                                              \
  (VECTOR_RESERVE (vector, 1),                                                \
   (vector)->items[(vector)->count++] = __VA_ARGS__)

/* Append the items of another vector.  */
#define VECTOR_APPEND(vector, other)                                          \
  do                                                                          \
    {                                                                         \
      VECTOR_RESERVE (vector, (other)->count);                                \
      for (size_t next_ = 0; next_ < (other)->count; next_++)                 \
        (vector)->items[(vector)->count++] = (other)->items[next_];           \
    }                                                                         \
  while (0)

#define VECTOR_LAST(vector) (&(vector)->items[(vector)->count - 1])

/* Loop with ITEM pointing to each item.  The body must not append.  */
#define VECTOR_FOR_EACH(item, vector)                                         \
  for (__typeof__ (*(vector)->items) *item = (vector)->items;                 \
       item && item < (vector)->items + (vector)->count; item++)

/* For a local vector: frees the array, not what its items point to.  */
#define AUTO_VECTOR CLEANUP (cleanup_free)

static inline void *
vector_grow (void *items, size_t *capacity, size_t needed, size_t item_size)
{
  if (items && needed <= *capacity)
    return items;
  *capacity = max_u64 (max_u64 (needed, 2 * *capacity), 8);
  return xrealloc (items, *capacity * item_size);
}

#endif
