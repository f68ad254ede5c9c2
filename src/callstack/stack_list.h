/* The stacks of one recording before they join a profile.  Making them touches
   nothing that is shared, so several lists can be made at once.  */

#ifndef GP_GMON_CALLSTACK_STACK_LIST_H
#define GP_GMON_CALLSTACK_STACK_LIST_H

#include "model/profile.h"

struct listed_sample
{
  uint64_t value, address;
  stack_uid callers;
  uint32_t metric;
};

/* A zeroed list is empty.  All addresses are in module 0.  */
struct stack_list
{
  text_list counters; /* Titles of the further metrics.  */

  /* Numbered like the frames of a uid_table, but some may be equal.  */
  VECTOR (struct frame) frames;
  VECTOR (struct listed_sample) samples;

  /* The microseconds whose stacks have a caller that only the program's code
     shows.  */
  uint64_t inferred_time;
};

void stack_list_deinit (struct stack_list *list);

/* Return the stack that is PARENT with a call at SITE on top.  */
static inline stack_uid
stack_list_push (struct stack_list *list, stack_uid parent, uint64_t site)
{
  VECTOR_PUSH (&list->frames, (struct frame){ site, 0, parent });
  return (stack_uid)list->frames.count - 1 + STACK_FIRST;
}

/* Add LIST's samples to PROFILE, as those of THREAD.  */
struct error *stack_list_add_to (const struct stack_list *list,
                                 uint32_t thread, struct profile *profile);

#endif
