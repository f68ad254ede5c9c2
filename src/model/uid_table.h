/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Call stacks, interned as (caller's stack, address), so that stacks share
   their tails and each has one small UID.  A zeroed table is empty.  */

#ifndef GP_GMON_MODEL_UID_TABLE_H
#define GP_GMON_MODEL_UID_TABLE_H

#include "base/vector.h"

/* UIDs count up from STACK_FIRST, and a stack's is above its parent's.  */
typedef uint32_t stack_uid;

enum
{
  STACK_EMPTY,
  STACK_TRUNCATED, /* Stands for outer frames that were left out.  */
  STACK_FIRST,

  /* The most frames that a stack may have.  */
  STACK_DEPTH_LIMIT = 2048
};

/* The innermost frame of a stack.  */
struct frame
{
  uint64_t address; /* The first byte of the calling instruction, if known;
                       otherwise some address in the caller.  */
  uint32_t module;
  stack_uid parent;
};

struct uid_table
{
  VECTOR (struct frame) frames;
  stack_uid *slots;
  size_t slot_count;
};

void uid_table_deinit (struct uid_table *table);

/* Return the stack that is PARENT with one more frame on top.  */
stack_uid uid_table_push (struct uid_table *table, stack_uid parent,
                          uint32_t module, uint64_t address);

/* For a table that only numbers pairs: return the number of GROUP and KEY.
   Numbers start at 0, and a new pair gets the next.  */
static inline uint32_t
uid_table_number (struct uid_table *table, uint32_t group, uint64_t key)
{
  return uid_table_push (table, STACK_EMPTY, group, key) - STACK_FIRST;
}

/* UID must be at least STACK_FIRST.  */
static inline const struct frame *
uid_table_frame (const struct uid_table *table, stack_uid uid)
{
  return &table->frames.items[uid - STACK_FIRST];
}

/* One more than the highest UID.  */
static inline stack_uid
uid_table_end (const struct uid_table *table)
{
  return (stack_uid)table->frames.count + STACK_FIRST;
}

#endif
