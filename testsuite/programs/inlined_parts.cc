/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inlined.h"

#include <algorithm>

unsigned
Counter::count (unsigned limit)
{
  std::vector<unsigned> values;
  for (unsigned i = 0; i < limit % 64; i++)
    values.push_back (mix (i));
  return values.empty () ? 0
                         : *std::max_element (values.begin (), values.end ());
}
