#include "experiment/standin_rows.h"

#include <dwarf.h>

#include "base/leb128.h"
#include "base/threads.h"

enum
{
  ADVANCE_LIMIT = (256 - OPCODE_BASE) / LINE_RANGE,
  BLOCKS_PER_THREAD = 8
};

static void
write_opcode (struct bytebuf *out, unsigned opcode, uint64_t operand)
{
  bytebuf_uint (out, opcode, 1);
  bytebuf_uleb128 (out, operand);
}

static inline void
write_row (struct encoded_block *block, struct line_row now,
           struct line_row row)
{
  struct bytebuf *out = &block->opcodes;
  uint64_t advance = row.address - now.address;
  int64_t lines = (int64_t)row.line - now.line;
  if (row.file != now.file)
    {
      bytebuf_uint (out, DW_LNS_set_file, 1);
      VECTOR_PUSH (&block->changes,
                   (struct file_change){ out->size, row.file });
    }
  if (advance >= ADVANCE_LIMIT)
    {
      write_opcode (out, DW_LNS_advance_pc, advance);
      advance = 0;
    }
  if (lines < LINE_BASE || lines >= LINE_BASE + LINE_RANGE)
    {
      bytebuf_uint (out, DW_LNS_advance_line, 1);
      bytebuf_sleb128 (out, lines);
      lines = 0;
    }
  bytebuf_uint (
      out, OPCODE_BASE + LINE_RANGE * advance + (uint64_t)(lines - LINE_BASE),
      1);
}

/* Return the function's first line in its own file.  */
static uint32_t
write_rows (struct encoded_block *block, const struct line_table *table,
            struct line_walk walk)
{
  const struct line_row no_line = { 0, (uint32_t)table->files.count, 1 };
  uint64_t start = walk.next;
  uint32_t first_line = 0;
  struct line_row now = { start, walk.lines->file, 1 };
  while (line_walk_next (&walk))
    {
      const struct line_row *shown
          = line_chain_shown (table, walk.lines, walk.chain);
      struct line_row row = shown ? *shown : no_line;
      row.address = walk.address;
      if (!first_line && row.file == walk.lines->file)
        first_line = row.line;
      if (row.address == start || row.line != now.line || row.file != now.file)
        {
          write_row (block, now, row);
          now = row;
        }
    }
  write_opcode (&block->opcodes, DW_LNS_advance_pc, walk.end - now.address);
  write_opcode (&block->opcodes, EXTENDED_OPCODE, 1);
  bytebuf_uint (&block->opcodes, DW_LNE_end_sequence, 1);
  return first_line;
}

static bool
has_lines (const struct function_lines *lines)
{
  for (size_t i = 0; i < lines->row_count; i++)
    if (lines->rows[i].line)
      return true;
  return false;
}

static void
encode_block (void *state, size_t index)
{
  const struct standin_rows *rows = state;
  const struct image *image = rows->image;
  struct encoded_block block = { 0 };
  size_t first = index * FUNCTIONS_PER_BLOCK;
  size_t end = min_u64 (first + FUNCTIONS_PER_BLOCK, image->functions.count);
  for (size_t i = first; i < end; i++)
    if (has_lines (&image->lines.functions[i]))
      {
        struct encoded_function *function = &rows->functions[i];
        function->start = block.opcodes.size;
        function->first_change = block.changes.count;
        function->first_line
            = write_rows (&block, &image->lines, image_walk_lines (image, i));
        function->end = block.opcodes.size;
        function->end_change = block.changes.count;
      }
  rows->blocks[index] = block;
}

void
standin_rows_init (struct standin_rows *rows, const struct image *image)
{
  size_t count = image->functions.count / FUNCTIONS_PER_BLOCK + 1;
  *rows = (struct standin_rows){
    image, XCNEWVEC (struct encoded_function, image->functions.count),
    XCNEWVEC (struct encoded_block, count), count
  };
  threads_run ((struct thread_work){ encode_block, rows, count, NULL },
               threads_for (count, BLOCKS_PER_THREAD));
}

void
standin_rows_deinit (struct standin_rows *rows)
{
  for (size_t i = 0; i < rows->block_count; i++)
    {
      bytebuf_deinit (&rows->blocks[i].opcodes);
      free (rows->blocks[i].changes.items);
    }
  free (rows->blocks);
  free (rows->functions);
}
