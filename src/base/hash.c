/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t
hash_bytes (uint64_t seed, const void *bytes, size_t size)
{
  return XXH3_64bits_withSeed (bytes, size, seed);
}

uint32_t
stable_hash (const char *name)
{
  uint32_t hash = 0;
  for (; *name; name++)
    hash = 67 * hash + (unsigned char)*name - 113;
  return hash;
}
