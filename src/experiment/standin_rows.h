/* The opcodes of each function's rows in a stand-in's line table.  A large
   program has millions of rows, so blocks of functions are encoded on several
   threads.  The numbers of files depend on all that comes before, and are left
   for the writer of the table to insert.  */

#ifndef GP_GMON_EXPERIMENT_STANDIN_ROWS_H
#define GP_GMON_EXPERIMENT_STANDIN_ROWS_H

#include "base/bytebuf.h"
#include "model/image.h"

/* gprofng ignores a row for line 0, and would count its code to the line
   before.  So such code is put on line 1 of a file of this name, which comes
   after the image's files.  */
#define NO_LINE_FILE "<no line>"

enum
{
  /* A special opcode adds to both the line and the address.  */
  LINE_BASE = -3,
  LINE_RANGE = 10,
  OPCODE_BASE = 13,
  EXTENDED_OPCODE = 0,

  FUNCTIONS_PER_BLOCK = 1024
};

/* The number for FILE belongs before the byte at OFFSET.  */
struct file_change
{
  size_t offset;
  uint32_t file;
};

struct encoded_block
{
  struct bytebuf opcodes;
  VECTOR (struct file_change) changes;
};

/* One function's share of its block.  The opcodes start at its address and in
   its own file, and they end the sequence.  All is 0 if it has no lines.  */
struct encoded_function
{
  size_t start, end, first_change, end_change;
  uint32_t first_line; /* In its own file.  */
};

struct standin_rows
{
  const struct image *image;
  struct encoded_function *functions; /* As the image's.  */
  struct encoded_block *blocks;
  size_t block_count;
};

/* IMAGE must have lines.  */
void standin_rows_init (struct standin_rows *rows, const struct image *image);
void standin_rows_deinit (struct standin_rows *rows);

static inline const struct encoded_block *
standin_rows_block (const struct standin_rows *rows, size_t function)
{
  return &rows->blocks[function / FUNCTIONS_PER_BLOCK];
}

#endif
