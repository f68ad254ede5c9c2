/* SPDX-License-Identifier: GPL-3.0-or-later */
// With inlined.h and inlined_parts.cc: code that an optimiser moves about.
#include "inlined.h"

#include <numeric>

static inline __attribute__ ((always_inline)) unsigned
helper (unsigned value)
{
  for (unsigned i = 0; i < rounds; i++)
    value = value * value + sink; // In the helper.
  return value;
}

__attribute__ ((noinline)) unsigned
work (const std::vector<unsigned> &values)
{
  unsigned sum = std::accumulate (values.begin (), values.end (), 0U); // Sum.
  sum += helper (sum);
  return mix (sum);
}

volatile unsigned sink, rounds = 3;

int
main ()
{
  std::vector<unsigned> values (rounds, 1);
  auto twice = [&](unsigned by) __attribute__ ((noinline))
  {
    values.push_back (mix (by));
    return work (values) * by;
  };
  unsigned (*volatile indirect) (unsigned) = mix;
  sink = Counter ().count (twice (rounds)) + indirect (sink);
}
