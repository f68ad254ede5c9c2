/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <vector>

extern volatile unsigned sink, rounds;

struct Counter
{
  unsigned count (unsigned limit);
};

inline unsigned
mix (unsigned value)
{
  return (value ^ sink) * 31 + sink;
}
