/* What has been found out about one function.  It is kept with the
   image, since the profiles of one program ask much the same questions.  Any
   thread may fill a member, and all would give it a true value.  */

#ifndef GP_GMON_MODEL_CODE_MEMO_H
#define GP_GMON_MODEL_CODE_MEMO_H

#include <stdatomic.h>

#include "base/util.h"

/* COUNT items of some type, in one block that never changes.  */
struct memo_list
{
  size_t count;
  uint64_t items[];
};

/* NULL until the list is known.  */
typedef _Atomic (struct memo_list *) memo_slot;

struct code_memo
{
  memo_slot references;     /* Of struct reference.  */
  memo_slot prologue_calls; /* Of struct instruction.  */

  /* Where instructions are known to start; see machine/known_starts.c.  */
  _Atomic (atomic_uchar *) starts;

  atomic_uint name_traits;   /* 0 until they are known.  */
  atomic_uint return_offset; /* Some offset that follows a call, or 0.  */
};

/* Put a copy of COUNT ITEMS of SIZE bytes in SLOT, unless another thread was
   quicker.  Return the list that is there.  */
static inline const struct memo_list *
memo_keep (memo_slot *slot, const void *items, size_t count, size_t size)
{
  struct memo_list *list = xmalloc (sizeof *list + count * size),
                   *first = NULL;
  list->count = count;
  if (count)
    memcpy (list->items, items, count * size);
  if (atomic_compare_exchange_strong (slot, &first, list))
    return list;
  free (list);
  return first;
}

#endif
