/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "model/line_table.h"

#include "base/sort.h"

/* gprofng reads every symbol and line of an object, and none of its code until
   that is shown.  At either limit, it takes about half a second.  */
enum
{
  WHOLE_FUNCTION_LIMIT = 20000,
  WHOLE_LINE_BYTES_LIMIT = 2 << 20
};

void
line_table_deinit (struct line_table *table)
{
  free (table->functions);
  free (table->files.items);
  free (table->digests.items);
}

bool
program_is_large (const struct image *image, uint64_t line_bytes)
{
  return image->functions.count > WHOLE_FUNCTION_LIMIT
         || line_bytes > WHOLE_LINE_BYTES_LIMIT;
}

struct line_chain
line_chain_at (const struct function_lines *lines, uint64_t address)
{
  size_t row = rank_by_key (lines->rows, lines->row_count, sizeof *lines->rows,
                            offsetof (struct line_row, address), address);
  size_t call
      = rank_by_key (lines->calls, lines->call_count, sizeof *lines->calls,
                     offsetof (struct call_row, address), address);
  return (struct line_chain){ row ? line_or_null (&lines->rows[row - 1])
                                  : NULL,
                              call ? lines->calls[call - 1].call : NULL };
}
