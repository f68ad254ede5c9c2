#include "base/sort.h"

#include "base/util.h"

enum
{
  DIGIT_BITS = 8,
  DIGIT_VALUES = 1 << DIGIT_BITS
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

void
sort_by_key (void *items, size_t count, size_t size, size_t key_offset)
{
  if (is_sorted (items, count, size, key_offset))
    return;

  AUTO_FREE struct keyed *keys = XNEWVEC (struct keyed, count);
  AUTO_FREE struct keyed *spare = XNEWVEC (struct keyed, count);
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

  AUTO_FREE char *unsorted = xmemdup (items, count * size, count * size);
  for (size_t i = 0; i < count; i++)
    memcpy ((char *)items + i * size, unsorted + keys[i].index * size, size);
}
