/* SPDX-License-Identifier: GPL-3.0-or-later */
/* libiberty's allocation and string helpers, and arithmetic that every layer
   needs.  Running out of memory ends the program with status 1.  */

#ifndef GP_GMON_BASE_UTIL_H
#define GP_GMON_BASE_UTIL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include LIBIBERTY_HEADER

#include "base/cleanup.h"

__extension__ typedef unsigned __int128 uint128;

static inline uint64_t
min_u64 (uint64_t a, uint64_t b)
{
  return a < b ? a : b;
}

static inline uint64_t
max_u64 (uint64_t a, uint64_t b)
{
  return a > b ? a : b;
}

/* Return -1, 0 or 1, as for qsort.  */
static inline int
compare_u64 (uint64_t a, uint64_t b)
{
  return (a > b) - (a < b);
}

static inline uint64_t
round_down (uint64_t value, uint64_t unit)
{
  return value - value % unit;
}

static inline uint64_t
round_up (uint64_t value, uint64_t unit)
{
  return round_down (value + unit - 1, unit);
}

/* Return VALUE * NUMERATOR / DENOMINATOR, rounded down.  Only the result
   has to fit in 64 bits.  */
static inline uint64_t
scale_u64 (uint64_t value, uint64_t numerator, uint64_t denominator)
{
  return (uint64_t)((uint128)value * numerator / denominator);
}

static inline bool
has_prefix (const char *text, const char *prefix)
{
  return strncmp (text, prefix, strlen (prefix)) == 0;
}

static inline bool
has_suffix (const char *text, const char *suffix)
{
  size_t length = strlen (text), tail = strlen (suffix);
  return length >= tail && strcmp (text + length - tail, suffix) == 0;
}

/* The "s" of a plural.  */
static inline const char *
plural (uint64_t count)
{
  return count == 1 ? "" : "s";
}

#endif
