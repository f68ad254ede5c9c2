/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Who called a member of a cycle, as a Markov chain that is walked upwards
   until it leaves the cycle.  A state is a member and a kind of call.  The
   probabilities vary smoothly with the counts.  */

#ifndef GP_GMON_CALLSTACK_CYCLE_MODEL_H
#define GP_GMON_CALLSTACK_CYCLE_MODEL_H

#include "callstack/cycles.h"
#include "callstack/stack_mode.h"

/* A member's state is its number plus its kind times the cycle's size.  A walk
   starts with an ordinary call, and never returns to an earlier kind.  */
enum call_kind
{
  CALL_ORDINARY, /* Its caller is chosen by count.  */
  CALL_OUTWARD,  /* It is near the top, so the walk takes a short way out.  */
  CALL_LONG,     /* It holds the main loop, and so most of the run.  */
  CALL_KINDS
};

/* The state after a step that leaves the cycle.  */
#define STATE_OUTSIDE UINT32_MAX

/* Probabilities are fractions of this.  */
#define CERTAIN ((uint64_t)1 << 62)

/* A step upwards.  Without an edge, it changes the kind of call, or leads
   out of a cycle that nothing enters.  */
struct transition
{
  uint64_t threshold; /* It has the probabilities up to the next one's.  */
  const struct edge *edge;
  uint32_t next;
};

struct call_state
{
  uint32_t first, count;       /* Its transitions.  */
  struct transition likeliest; /* The start of the likeliest way out.  */
};

struct cycle_model
{
  const struct cycle *cycle;
  struct call_state *states; /* The members', then those of handovers.  */
  uint32_t state_count;
  VECTOR (struct transition) transitions;
  VECTOR (uint32_t) order; /* Each state after its likeliest next one.  */
};

/* IMAGE, which may be NULL, has the code of the graph's nodes.  */
void cycle_model_init (struct cycle_model *model, const struct cycle *cycle,
                       const struct image *image, enum stack_mode mode);
void cycle_model_deinit (struct cycle_model *model);

/* Return the transition from STATE that has PROBABILITY.  */
const struct transition *cycle_model_step (const struct cycle_model *model,
                                           uint32_t state,
                                           uint64_t probability);

/* For each member of CYCLE, set the probabilities that a walk heads OUTWARD
   from it, and that its call IS_LONG.  */
void cycle_evidence_weigh (const struct cycle *cycle, double *outward,
                           double *is_long);

#endif
