#include "callstack/stack_list.h"

void
stack_list_deinit (struct stack_list *list)
{
  text_list_deinit (&list->counters);
  free (list->frames.items);
  free (list->samples.items);
}

/* Return the UID in TABLE of each of LIST's stacks.  */
static stack_uid *
intern_stacks (const struct stack_list *list, struct uid_table *table)
{
  stack_uid *uids = XNEWVEC (stack_uid, STACK_FIRST + list->frames.count);
  uids[STACK_EMPTY] = STACK_EMPTY;
  uids[STACK_TRUNCATED] = STACK_TRUNCATED;
  stack_uid *next = uids + STACK_FIRST;
  VECTOR_FOR_EACH (frame, &list->frames)
    *next++ = uid_table_push (table, uids[frame->parent], 0, frame->address);
  return uids;
}

struct error *
stack_list_add_to (const struct stack_list *list, uint32_t thread,
                   struct profile *profile)
{
  uint32_t metrics[METRIC_LIMIT] = { METRIC_TIME, METRIC_CALLS };
  struct error *err = NULL;
  for (size_t i = 0; !err && i < list->counters.count; i++)
    err = counter_metric (&profile->counters, list->counters.items[i],
                          &metrics[METRIC_FIRST_COUNTER + i]);
  if (err)
    return err;
  AUTO_FREE stack_uid *uids = intern_stacks (list, &profile->stacks);
  VECTOR_FOR_EACH (listed, &list->samples)
    profile_add_sample (
        profile, (struct frame){ listed->address, 0, uids[listed->callers] },
        thread, metrics[listed->metric], listed->value);
  return NULL;
}
