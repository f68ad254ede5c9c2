/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Where a program's code comes from: its source lines, and the calls that the
   compiler inlined.  A table owns its arrays, but not what they point to.
 */

#ifndef GP_GMON_MODEL_LINE_TABLE_H
#define GP_GMON_MODEL_LINE_TABLE_H

#include "model/image.h"

/* Code from ADDRESS up to the next row's comes from LINE of FILE, an index
   into the table's files.  Line 0 means no line, and then FILE is 0.  */
struct line_row
{
  uint64_t address;
  uint32_t file, line;
};

/* There is one of these for each function, however often it was inlined.  */
struct inlined_function
{
  const char *name;           /* Mangled, if the compiler recorded that.  */
  struct line_row definition; /* Without an address.  */
  uint32_t number;            /* From 0, within its program.  */
};

struct inlined_call
{
  const struct inlined_function *callee; /* NULL unless names were read.  */
  const struct inlined_call *outer;      /* NULL in the real function.  */
  struct line_row site;                  /* Without an address.  */
};

/* Code from ADDRESS up to the next row's belongs to CALL, which is the
   innermost one, or NULL.  */
struct call_row
{
  uint64_t address;
  const struct inlined_call *call;
};

/* Both lists are sorted.  The first row may start before the function.  */
struct function_lines
{
  const struct line_row *rows;
  const struct call_row *calls;
  uint32_t row_count, call_count;
  uint32_t file; /* The one in which the function is defined.  */
};

enum
{
  MD5_SIZE = 16
};

/* The MD5 of a source file as a compiler read it.  */
struct source_digest
{
  uint32_t file;
  unsigned char md5[MD5_SIZE];
};

struct line_table
{
  const struct image *image;
  struct function_lines *functions; /* One for each of the image's.  */
  VECTOR (const char *) files; /* Absolute where the compiler recorded that. */
  VECTOR (struct source_digest) digests; /* A file may have none, or many.  */

  /* For inlined functions: the table of their program, which has the same
     files.  Otherwise NULL.  */
  const struct line_table *program;

  bool inline_frames; /* Whether inlined calls have frames of their own.  */
  bool is_trimmed;    /* Only the functions of one profile have lines.  */
};

void line_table_deinit (struct line_table *table);

/* Whether a program with LINE_BYTES of DWARF line tables is trimmed to the
   functions in a profile's stacks.  */
bool program_is_large (const struct image *image, uint64_t line_bytes);

/* All the lines of one instruction: ROW is the innermost, and each call from
   CALL outwards adds its site.  */
struct line_chain
{
  const struct line_row *row; /* NULL if it has no line.  */
  const struct inlined_call *call;
};

struct line_chain line_chain_at (const struct function_lines *lines,
                                 uint64_t address);

/* Return ROW, or NULL if it has no line.  */
static inline const struct line_row *
line_or_null (const struct line_row *row)
{
  return row && row->line ? row : NULL;
}

/* Return the line of CHAIN that is in the real function's own text.  */
static inline const struct line_row *
line_chain_outermost (struct line_chain chain)
{
  for (; chain.call; chain.call = chain.call->outer)
    chain.row = &chain.call->site;
  return line_or_null (chain.row);
}

/* Return the one line that stands for CHAIN in the real function, or NULL.
   It is the innermost in the function's own file, so that a listing of that
   file shows all of the function's time.  */
static inline const struct line_row *
line_chain_shown (const struct line_table *table,
                  const struct function_lines *lines, struct line_chain chain)
{
  if (table->inline_frames)
    return line_chain_outermost (chain);
  for (; chain.row && chain.row->file != lines->file && chain.call;
       chain.call = chain.call->outer)
    if (chain.call->site.line)
      chain.row = &chain.call->site;
  return chain.row;
}

/* Visits each stretch of a function that has one chain.  */
struct line_walk
{
  const struct function_lines *lines;
  uint64_t next, end;
  uint32_t rows_passed, calls_passed;

  uint64_t address; /* The current stretch.  */
  struct line_chain chain;
};

static inline struct function_lines *
line_table_function (const struct line_table *table,
                     const struct function *function)
{
  return &table->functions[function - table->image->functions.items];
}

static inline struct line_walk
line_table_walk (const struct line_table *table,
                 const struct function *function)
{
  return (struct line_walk){ .lines = line_table_function (table, function),
                             .next = function->start,
                             .end = function->end };
}

/* Move to the next stretch, if there is one.  */
static inline bool
line_walk_next (struct line_walk *walk)
{
  const struct function_lines *lines = walk->lines;
  if (walk->next >= walk->end)
    return false;
  walk->address = walk->next;
  walk->next = walk->end;
  for (; walk->rows_passed < lines->row_count; walk->rows_passed++)
    {
      const struct line_row *row = &lines->rows[walk->rows_passed];
      if (row->address > walk->address)
        {
          walk->next = row->address;
          break;
        }
      walk->chain.row = line_or_null (row);
    }
  for (; walk->calls_passed < lines->call_count; walk->calls_passed++)
    {
      const struct call_row *row = &lines->calls[walk->calls_passed];
      if (row->address > walk->address)
        {
          walk->next = min_u64 (walk->next, row->address);
          break;
        }
      walk->chain.call = row->call;
    }
  return true;
}

#endif
