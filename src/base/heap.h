/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A priority queue of numbers, as a binary heap.  A zeroed one is empty.  */

#ifndef GP_GMON_BASE_HEAP_H
#define GP_GMON_BASE_HEAP_H

#include "base/vector.h"

struct heap_item
{
  double cost;
  uint32_t number;
};

typedef VECTOR (struct heap_item) heap;

static inline void
heap_push (heap *queue, double cost, uint32_t number)
{
  size_t hole = queue->count;
  VECTOR_PUSH (queue, (struct heap_item){ cost, number });
  struct heap_item *items = queue->items;
  for (; hole && items[(hole - 1) / 2].cost > cost; hole = (hole - 1) / 2)
    items[hole] = items[(hole - 1) / 2];
  items[hole] = (struct heap_item){ cost, number };
}

/* Remove the cheapest item, and return its number.  */
static inline uint32_t
heap_pop (heap *queue)
{
  struct heap_item *items = queue->items;
  uint32_t number = items[0].number;
  size_t last = --queue->count, hole = 0;
  for (size_t child = 1; child < last; child = 2 * hole + 1)
    {
      child += items[child + 1].cost < items[child].cost;
      if (items[child].cost >= items[last].cost)
        break;
      items[hole] = items[child];
      hole = child;
    }
  items[hole] = items[last];
  return number;
}

#endif
