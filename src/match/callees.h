/* Where a recording's callee addresses fall in a program.  In the right
   program each is the return address of a function's call to mcount or, from
   some writers, a function's entry.  */

#ifndef GP_GMON_MATCH_CALLEES_H
#define GP_GMON_MATCH_CALLEES_H

#include "model/image.h"
#include "model/recording.h"

struct callee
{
  uint64_t address;
};

/* Sorted, each once.  */
typedef VECTOR (struct callee) callee_list;

struct callee_verdict
{
  size_t checked, wrong;
  uint64_t first_wrong; /* At link time.  */
  bool proven;          /* None is wrong, and some are exactly right.  */
};

/* List the callees, leaving out those in other objects, which are outside the
   profiled range.  */
void callees_list (const struct recording *recording, callee_list *callees);

struct callee_verdict callees_check (const callee_list *callees,
                                     const struct image *image, uint64_t bias);

/* Find the one whole number of pages that puts the callees after calls.  */
bool callees_find_bias (const callee_list *callees, const struct image *image,
                        uint64_t *bias);

enum
{
  SMALLEST_PAGE = 4096,

  /* How far into a function its call to mcount can be.  */
  LONGEST_PROLOGUE = 256
};

#endif
