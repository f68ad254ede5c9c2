/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Where a recording's callee addresses fall in a program.  In the right
   program each is the return address of a function's call to mcount or, from
   some writers, a function's entry.  */

#ifndef GP_GMON_MATCH_CALLEES_H
#define GP_GMON_MATCH_CALLEES_H

#include "model/recording.h"
#include "program/machine/mcount.h"

struct callee
{
  uint64_t address;
};

/* Sorted, each once.  */
typedef VECTOR (struct callee) callee_list;

/* An arc whose callee cannot be reached by any call at its site.  */
struct wrong_call
{
  uint64_t site;
  const struct function *called, *recorded; /* NULL if there is no such arc. */
};

struct callee_verdict
{
  callee_list wrong; /* The caller frees it.  */
  bool proven; /* Most are exactly right, and at most a few strays wrong.  */

  /* A function counts its calls in one place.  This one, which has no size,
     has two, so a symbol is missing.  Or NULL.  */
  const struct function *overlong;
  struct wrong_call wrong_call;
};

/* List the callees, leaving out those in other objects, which are outside the
   profiled range.  Of sampled arcs, this lists the return addresses.  */
void callees_list (const struct recording *recording, callee_list *callees);

struct callee_verdict callees_check (const callee_list *callees,
                                     const struct image *image, uint64_t bias);

/* Compare each arc with the calls at its site, and add the outcome to VERDICT.
   This is for the C libraries of operating systems, whose arcs are exact.  */
void callees_check_sites (const struct recording *recording,
                          const struct image *image, uint64_t bias,
                          struct callee_verdict *verdict);

/* Whether CALLEES has ADDRESS.  */
bool callees_include (const callee_list *callees, uint64_t address);

/* Find the one whole number of pages that puts the callees after calls.  */
bool callees_find_bias (const callee_list *callees, const struct image *image,
                        uint64_t *bias);

#endif
