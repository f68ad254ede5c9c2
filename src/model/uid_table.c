/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "model/uid_table.h"

/* The slots hold 32-bit UIDs and not pointers, as libiberty's tables do,
   because the frames move as they grow and there can be millions.  */

enum
{
  FIRST_SLOT_COUNT = 1024
};

static const uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15;

void
uid_table_deinit (struct uid_table *table)
{
  free (table->frames.items);
  free (table->slots);
}

/* Return the slot that holds FRAME's UID, or the free one where it goes.
   The UID is at least OLDEST, so older frames need not be compared.  */
static stack_uid *
find_slot (const struct uid_table *table, const struct frame *frame,
           stack_uid oldest)
{
  uint64_t hash = (frame->address * GOLDEN_RATIO + frame->parent
                   + ((uint64_t)frame->module << 32))
                  * GOLDEN_RATIO;
  for (hash >>= 32;; hash++)
    {
      stack_uid *slot = &table->slots[hash & (table->slot_count - 1)];

      if (*slot == STACK_EMPTY
          || (*slot >= oldest
              && memcmp (uid_table_frame (table, *slot), frame, sizeof *frame)
                     == 0))
        return slot;
    }
}

static void
grow (struct uid_table *table)
{
  free (table->slots);
  table->slot_count = max_u64 (FIRST_SLOT_COUNT, 4 * table->slot_count);
  table->slots = XCNEWVEC (stack_uid, table->slot_count);
  for (stack_uid uid = STACK_FIRST; uid < uid_table_end (table); uid++)
    *find_slot (table, uid_table_frame (table, uid), uid) = uid;
}

stack_uid
uid_table_push (struct uid_table *table, stack_uid parent, uint32_t module,
                uint64_t address)
{
  struct frame frame = { address, module, parent };
  if (2 * table->frames.count >= table->slot_count)
    grow (table);
  stack_uid *slot = find_slot (table, &frame, parent + 1);
  if (*slot == STACK_EMPTY)
    {
      *slot = uid_table_end (table);
      VECTOR_PUSH (&table->frames, frame);
    }
  return *slot;
}
