/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/sort.h"

#include "base/util.h"

enum
{
  DIGIT_BITS = 8,
  DIGIT_VALUES = 1 << DIGIT_BITS,
  FEW_ITEMS = 16,
  SMALL_ITEM = 64
};

/* Keys are sorted apart from their items, which then move only once.  */
struct keyed
{
  uint64_t key;
  size_t index;
};

static void
sort_by_digit (const struct keyed *from, struct keyed *to, size_t count,
               unsigned shift)
{
  size_t next[DIGIT_VALUES + 1] = { 0 };
  for (size_t i = 0; i < count; i++)
    next[(from[i].key >> shift) % DIGIT_VALUES + 1]++;
  for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
    next[digit] += next[digit - 1];
  for (size_t i = 0; i < count; i++)
    to[next[(from[i].key >> shift) % DIGIT_VALUES]++] = from[i];
}

static bool
is_sorted (const void *items, size_t count, size_t size, size_t key_offset)
{
  for (size_t i = 1; i < count; i++)
    if (key_at (items, i - 1, size, key_offset)
        > key_at (items, i, size, key_offset))
      return false;
  return true;
}

static void
sort_by_insertion (char *items, size_t count, size_t size, size_t key_offset)
{
  char item[SMALL_ITEM];
  for (size_t i = 1; i < count; i++)
    {
      size_t place = rank_by_key (items, i, size, key_offset,
                                  key_at (items, i, size, key_offset));
      memcpy (item, items + i * size, size);
      memmove (items + (place + 1) * size, items + place * size,
               (i - place) * size);
      memcpy (items + place * size, item, size);
    }
}

static void
sort_by_radix (void *items, size_t count, size_t size, size_t key_offset)
{
  AUTO_FREE struct keyed *keys = xmalloc (count * sizeof *keys);
  AUTO_FREE struct keyed *spare = xmalloc (count * sizeof *keys);
  uint64_t varying_bits = 0;
  for (size_t i = 0; i < count; i++)
    {
      keys[i] = (struct keyed){ key_at (items, i, size, key_offset), i };
      varying_bits |= keys[i].key ^ keys[0].key;
    }
  for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS)
    if ((varying_bits >> shift) % DIGIT_VALUES)
      {
        struct keyed *sorted = spare;
        sort_by_digit (keys, sorted, count, shift);
        spare = keys;
        keys = sorted;
      }

  AUTO_FREE char *unsorted
      = memcpy (xmalloc (count * size), items, count * size);
  for (size_t i = 0; i < count; i++)
    memcpy ((char *)items + i * size, unsorted + keys[i].index * size, size);
}

void
sort_by_key (void *items, size_t count, size_t size, size_t key_offset)
{
  if (is_sorted (items, count, size, key_offset))
    return;
  if (count <= FEW_ITEMS && size <= SMALL_ITEM)
    sort_by_insertion (items, count, size, key_offset);
  else
    sort_by_radix (items, count, size, key_offset);
}

/* Records mostly come sorted by the first key, in short runs of equal ones. */
void
sort_by_keys (void *items, size_t count, size_t size, size_t key_offset,
              const size_t *further_offsets)
{
  size_t further = 0;
  while (further_offsets[further] != SIZE_MAX)
    further++;
  sort_by_key (items, count, size, key_offset);
  for (size_t start = 0, end = 1; start < count; start = end++)
    {
      while (end < count
             && key_at (items, end, size, key_offset)
                    == key_at (items, start, size, key_offset))
        end++;
      for (size_t i = further; i > 0 && end - start > 1; i--)
        sort_by_key ((char *)items + start * size, end - start, size,
                     further_offsets[i - 1]);
    }
}
