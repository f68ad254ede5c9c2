/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Folded stacks: a line "outer;inner;leaf VALUE" for each chain of functions.
 */

#include "report/export/export.h"

enum
{
  NUMBER_SIZE = sizeof "18446744073709551615\n"
};

/* Nodes are linked from the leaf, so the line is filled from its end.  The
   format has no way to escape its separator.  */
static void
write_line (const struct table *table, const char *const *names,
            const size_t *lengths, uint32_t leaf, struct bytebuf *out)
{
  const struct call_node *nodes = table->tree.nodes.items;
  char *line = (char *)bytebuf_extend (out, lengths[leaf]);
  for (uint32_t node = leaf; node; node = nodes[node].parent)
    {
      char *start = line + lengths[nodes[node].parent];
      char *end = stpcpy (start, names[node]);
      while ((start = strchr (start, ';')))
        *start = ':';
      *end = node == leaf ? ' ' : ';';
    }
  bytebuf_decimal (out, nodes[leaf].self, 0);
  bytebuf_text (out, "\n");
}

struct error *
folded_write (const struct table *table, struct bytebuf *out)
{
  const struct call_node *nodes = table->tree.nodes.items;
  size_t count = table->tree.nodes.count;

  /* Of each node's chain, with the separator after it.  */
  AUTO_FREE size_t *lengths = XCNEWVEC (size_t, count);
  AUTO_FREE const char **names = XNEWVEC (const char *, count);
  uint64_t size = 0;
  for (uint32_t node = 1; node < count; node++)
    {
      names[node] = function_export_name (
          &table->functions.items[nodes[node].function]);
      lengths[node] = lengths[nodes[node].parent] + strlen (names[node]) + 1;
      size += nodes[node].self ? lengths[node] + NUMBER_SIZE : 0;
    }
  if (size > EXPORT_SIZE_LIMIT)
    return error_new ("the folded stacks are larger than the limit of 1 GiB");
  for (uint32_t node = 1; node < count; node++)
    if (nodes[node].self)
      write_line (table, names, lengths, node, out);
  return NULL;
}
