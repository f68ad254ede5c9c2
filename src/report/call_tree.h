/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The stacks of one metric, as a tree of functions and not of addresses.  */

#ifndef GP_GMON_REPORT_CALL_TREE_H
#define GP_GMON_REPORT_CALL_TREE_H

#include "report/functions.h"

/* Node 0 is the root.  It has no function, and a node's index is above its
   parent's.  */
struct call_node
{
  uint32_t parent, function;
  uint64_t self, inclusive;
};

struct call_tree
{
  VECTOR (struct call_node) nodes;

  /* For each of the profile's samples and stacks; 0 unless it is of the
   * metric.  */
  uint32_t *node_of_sample, *node_of_stack;
};

/* Fill the zeroed TREE from the samples of METRIC.  */
void call_tree_init (struct call_tree *tree, const struct profile *profile,
                     const struct function_list *functions, uint32_t metric);
void call_tree_deinit (struct call_tree *tree);

/* GROUPS gives each node but the root a group below GROUP_COUNT.  Return, for
   each node, whether no node above it is in its group.  The caller frees the
   result.  */
bool *call_tree_find_outermost (const struct call_tree *tree,
                                const uint32_t *groups, size_t group_count);

/* Return, for each such group, the value of the stacks that pass through it,
   so that recursion counts once.  The caller frees the result.  */
uint64_t *call_tree_sum_groups (const struct call_tree *tree,
                                const uint32_t *groups, size_t group_count);

#endif
