/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Splitting an integer by weights so that the parts add up to it exactly and
   each is within 1 of its true share.  */

#ifndef GP_GMON_BASE_APPORTION_H
#define GP_GMON_BASE_APPORTION_H

#include "base/util.h"

/* Set AMOUNT and TOTAL_WEIGHT (not 0), and leave the rest zero.  */
struct apportion
{
  uint64_t amount, total_weight;
  uint64_t weight_seen, handed_out;
};

/* Return the part for the next WEIGHT.  */
static inline uint64_t
apportion_next (struct apportion *split, uint64_t weight)
{
  uint64_t before = split->handed_out;
  split->weight_seen += weight;
  split->handed_out
      = scale_u64 (split->amount, split->weight_seen, split->total_weight);
  return split->handed_out - before;
}

#endif
