/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "report/call_tree.h"

struct builder
{
  struct call_tree *tree;
  const struct profile *profile;
  const struct function_list *functions;
  struct uid_table numbers; /* Of each parent and function.  */
  VECTOR (stack_uid) path;
};

static uint32_t
child_of (struct builder *builder, uint32_t parent, uint32_t function)
{
  uint32_t node = uid_table_number (&builder->numbers, parent, function) + 1;
  if (node == builder->tree->nodes.count)
    VECTOR_PUSH (&builder->tree->nodes,
                 (struct call_node){ .parent = parent, .function = function });
  return node;
}

static uint32_t
node_of_stack (struct builder *builder, stack_uid stack)
{
  for (; stack != STACK_EMPTY && !builder->tree->node_of_stack[stack];
       stack = profile_stack_frame (builder->profile, stack).parent)
    VECTOR_PUSH (&builder->path, stack);
  uint32_t node = builder->tree->node_of_stack[stack];
  while (builder->path.count)
    {
      stack = builder->path.items[--builder->path.count];
      node = child_of (builder, node, builder->functions->of_stack[stack]);
      builder->tree->node_of_stack[stack] = node;
    }
  return node;
}

void
call_tree_init (struct call_tree *tree, const struct profile *profile,
                const struct function_list *functions, uint32_t metric)
{
  struct builder builder
      = { .tree = tree, .profile = profile, .functions = functions };
  tree->node_of_stack = XCNEWVEC (uint32_t, uid_table_end (&profile->stacks));
  VECTOR_PUSH (&tree->nodes, (struct call_node){ .function = NO_FUNCTION });
  tree->node_of_sample = XCNEWVEC (uint32_t, profile->samples.count);
  VECTOR_FOR_EACH (sample, &profile->samples)
    if (sample->metric == metric)
      {
        uint32_t node
            = child_of (&builder, node_of_stack (&builder, sample->callers),
                        functions->of_leaf[sample->leaf]);
        tree->node_of_sample[sample - profile->samples.items] = node;
        tree->nodes.items[node].self += sample->value;
      }
  uid_table_deinit (&builder.numbers);
  free (builder.path.items);

  struct call_node *nodes = tree->nodes.items;
  for (size_t i = tree->nodes.count - 1; i > 0; i--)
    {
      nodes[i].inclusive += nodes[i].self;
      nodes[nodes[i].parent].inclusive += nodes[i].inclusive;
    }
}

void
call_tree_deinit (struct call_tree *tree)
{
  free (tree->nodes.items);
  free (tree->node_of_sample);
  free (tree->node_of_stack);
}

/* The walk is depth first, and counts the open nodes of each group.  */
bool *
call_tree_find_outermost (const struct call_tree *tree, const uint32_t *groups,
                          size_t group_count)
{
  const struct call_node *nodes = tree->nodes.items;
  AUTO_FREE uint32_t *next_child = XCNEWVEC (uint32_t, tree->nodes.count);
  AUTO_FREE uint32_t *sibling = XCNEWVEC (uint32_t, tree->nodes.count);
  for (uint32_t node = 1; node < tree->nodes.count; node++)
    {
      sibling[node] = next_child[nodes[node].parent];
      next_child[nodes[node].parent] = node;
    }

  bool *is_outermost = XCNEWVEC (bool, tree->nodes.count);
  AUTO_FREE uint32_t *open = XCNEWVEC (uint32_t, group_count);
  for (uint32_t node = 0; node || next_child[0];)
    {
      uint32_t child = next_child[node];
      if (child)
        {
          next_child[node] = sibling[child];
          is_outermost[child] = open[groups[child]]++ == 0;
        }
      else
        open[groups[node]]--;
      node = child ? child : nodes[node].parent;
    }
  return is_outermost;
}

uint64_t *
call_tree_sum_groups (const struct call_tree *tree, const uint32_t *groups,
                      size_t group_count)
{
  AUTO_FREE bool *is_outermost
      = call_tree_find_outermost (tree, groups, group_count);
  uint64_t *sums = XCNEWVEC (uint64_t, group_count);
  for (size_t node = 1; node < tree->nodes.count; node++)
    if (is_outermost[node])
      sums[groups[node]] += tree->nodes.items[node].inclusive;
  return sums;
}
