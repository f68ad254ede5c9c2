/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The graph of every call that may have run: the recorded ones, each that the
   code shows and that could not be recorded, and those of libraries.  */

#ifndef GP_GMON_CALLSTACK_POSSIBLE_CALLS_H
#define GP_GMON_CALLSTACK_POSSIBLE_CALLS_H

#include "callstack/run.h"

enum
{
  /* Above main, and above everything that has an unknown caller.  */
  VERTEX_ROOT,

  /* A call that cannot be followed leads here, and from here to whatever it
     may reach without leaving an arc.  */
  VERTEX_UNKNOWN,

  /* Above the functions that run when the program exits.  */
  VERTEX_EXIT
};

/* A node of the recorded graph, another function that may have run, or one of
   the vertices that stand for no function.  */
struct vertex
{
  const struct function *function;
  uint32_t node;
  uint32_t dominator;          /* At first, any caller with a lower number.  */
  uint32_t jumps_followed_for; /* One more than that caller, or 0.  */
  uint32_t latest_caller;  /* Many sites of one caller need only one edge.  */
  bool has_outside_caller; /* One outside the profiled range.  */
  bool is_counted;

  /* These are worked out from the finished graph.  */
  uint64_t self, dominated, reached;
};

struct possible_calls
{
  VECTOR (struct vertex) vertices;
  struct graph graph; /* Its nodes are the vertices, and are only counted.  */

  size_t startup_end; /* Main and its caller are the vertices before this.  */
  bool has_unread_code;
};

/* Fill the zeroed POSSIBLE for RUN.  Read at most BUDGET bytes of code that is
   in the profiled range and is not known to have run.  */
void possible_calls_find (struct possible_calls *possible,
                          struct recorded_run *run, uint64_t budget);

#endif
