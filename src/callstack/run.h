/* SPDX-License-Identifier: GPL-3.0-or-later */
/* From one recording's bins and arcs, and its program's code, to its stacks
   and to what it proves about them.  doc/stacks.md gives the model.  Each step
   has a file of its own, and adds to what is known of the run.  */

#ifndef GP_GMON_CALLSTACK_RUN_H
#define GP_GMON_CALLSTACK_RUN_H

#include "callstack/synth.h"
#include "program/machine/mcount.h"

/* An edge whose ends are still addresses.  */
struct link
{
  uint64_t site;   /* Or ARC_FROM_OUTSIDE.  */
  uint64_t callee; /* The start of its span.  */
  uint64_t calls, share;
};

typedef VECTOR (struct link) link_list;

/* A library may call FUNCTION, because the code at SITE took its address, or
   because a callback jumps to it from there.  Or SITE is outside the profiled
   range, and calls it.  */
struct callback
{
  uint64_t site; /* ARC_FROM_OUTSIDE if the address is in a table.  */
  const struct function *function;
  uint64_t calls;   /* Estimated; 0 if nothing suggests that there were any. */
  bool is_local;    /* Any such call is made on behalf of SITE.  */
  bool is_parallel; /* The code at SITE starts threads.  */
  const struct reference *receiver; /* The call that gets the address.  */
};

/* When a call to a function leads to calls of the program's functions.  */
enum callback_time
{
  CALLS_NEVER,
  CALLS_AT_ONCE,    /* Before it returns, or in a thread that it starts.  */
  CALLS_AT_EXIT,    /* It stores them for exit.  */
  CALLS_ON_EVENT,   /* It stores them for a signal or the like.  */
  CALLS_THE_STORED, /* It is exit, or calls that.  */
  CALLS_ANY_TIME    /* From then on, any function of the library may.  */
};

/* A function that may be handed a callback.  */
struct receiver
{
  const char *pattern;
  enum callback_time time;
  unsigned calls; /* How often it typically calls what it is handed.  */
  bool is_local;  /* It keeps no pointer to that.  */
  bool is_parallel;
};

/* What a program's dynamic symbols show.  */
struct libraries
{
  enum callback_time *times; /* For each of those that is an import.  */
  bool has_unknown;    /* Some code outside it may call anything exported.  */
  bool some_call_back; /* It imports a function that does so at once.  */
  bool all_call_back;  /* Even the C library's other functions may.  */
  bool pointers_call_back; /* A pointer may lead to a library that does.  */
  bool exports_all;        /* As with -rdynamic, so an export means little.  */
};

/* What is known of one of the image's functions.  */
struct function_use
{
  uint64_t calls;  /* The recorded ones.  */
  uint32_t vertex; /* Among the possible calls, or 0.  */
  bool is_exposed; /* It is exported, or its address is taken.  */
  bool is_node;
  bool has_run; /* It was a node before any callers were inferred.  */
  bool has_arc;
  bool has_pointer_arc; /* A recorded call explains a taken address.  */
  bool is_called_back;  /* A library most likely called it.  */
  bool is_queued;       /* In the search for callbacks.  */
};

struct recorded_run
{
  /* These are given, and the rest starts as zeros.  */
  struct recording recording;
  const struct image *image;
  bool is_one_of_many; /* So a function that left no trace needs a range.  */

  /* These last only while it is estimated.  */
  struct arena arena;
  struct code_cache *cache;
  struct function_use *uses; /* For each function.  */
  struct graph graph;
  link_list links; /* GRAPH's edges are made from them.  */
  span_list range; /* See profiled_range_init.  */
  struct libraries libraries;
  const struct function *main;        /* Or NULL.  */
  VECTOR (struct callback) callbacks; /* In order of site.  */
  bool has_threads;                   /* Whether any of them is parallel.  */

  struct stack_list stacks;
  facts_list facts; /* For each node, and then for any other functions.  */
  uint32_t metric;  /* That of the ranges, or METRIC_LIMIT.  */
  uint64_t unlisted_max; /* The upper bound of a function that has no facts. */
  uint64_t mcount;       /* The operand of a call to mcount; 0 if unknown.  */
  uint64_t calls_without_site; /* The code has no call where they start.  */
};

/* Take all the steps below.  This may change RUN's recording.  */
struct error *run_estimate (struct recorded_run *run, enum stack_mode mode);

static inline struct function_use *
run_use (const struct recorded_run *run, const struct function *function)
{
  return &run->uses[function - run->image->functions.items];
}

/* Samples miss most calls, and the dynamic linker sees only the PLT's.  */
static inline bool
run_has_mcount_arcs (const struct recorded_run *run)
{
  return !run->recording.arcs_are_samples
         && run->recording.range_rule != RANGE_CODE_PAGES;
}

/* Whether FUNCTION counts calls, which is not the program's work.  */
static inline bool
function_is_profiler (const struct function *function)
{
  return function && name_is_mcount (function->name);
}

/* How often the span at ADDRESS was called.  That is 1 if it ran but no call
   was recorded, and 0 if nothing shows that it ran.  */
uint64_t run_calls_at (const struct recorded_run *run, uint64_t address);

/* Fill the graph's weights, except for their nodes, losing nothing: time is
   rounded so that its sum is right to the microsecond.  */
struct error *attribute_weights (struct recorded_run *run);

/* Append links that hold every recorded call.  */
void call_sites_link (struct recorded_run *run);

/* Append a link from its parent to each node that the compiler split from a
   function, and set the share of any other link into that part to 0.  */
void split_functions_link (struct recorded_run *run);

/* List the callbacks.  The graph has no inferred calls yet.  */
void callbacks_find (struct recorded_run *run);

/* Append a link for each likely callback that also has recorded calls.  */
void callbacks_link (struct recorded_run *run);

/* Whether the arcs hold every call to FUNCTION, which may be NULL, from the
   profiled range.  */
bool calls_are_counted (const struct recorded_run *run,
                        const struct function *function);

/* Append links, with shares and no calls, for the nodes that have no caller
   yet.  The links may form cycles.  */
void code_callers_link (struct recorded_run *run);

/* Fill in the facts, from the finished graph.  */
void prove_ranges (struct recorded_run *run);

/* Fill in what the dynamic symbols show.  A library that was built with -pg
   adds arcs whose callee is not in the image; let each lead to a stub.  */
void libraries_examine (struct recorded_run *run);

/* Return what is known of the function that REFERENCE leads to, or NULL.  */
const struct receiver *receiver_named (const struct reference *reference);

/* Say when REFERENCE leads to a shared library that calls back.  */
enum callback_time libraries_callback_time (const struct recorded_run *run,
                                            const struct reference *reference);

/* Whether REFERENCE leads to a library function that is never handed one.  */
bool libraries_take_no_callback (const struct recorded_run *run,
                                 const struct reference *reference);

/* Return the function that SYMBOL exports, or NULL.  */
const struct function *exported_function (const struct image *image,
                                          const struct dynamic_symbol *symbol);

/* List what each function that PROFILE has facts of calls in libraries, except
   for the operand MCOUNT.  */
void libraries_list_calls (struct code_cache *cache, uint64_t mcount,
                           struct profile *profile);

/* Fill the empty RANGE with sorted stretches of IMAGE's code, or leave it
   empty if RECORDING watched all of that.  */
void profiled_range_init (span_list *range, const struct recording *recording,
                          const struct image *image);

static inline bool
profiled_range_holds (const span_list *range, uint64_t address)
{
  size_t rank = range->count ? VECTOR_RANK (range, start, address) : 0;
  return !range->count || (rank && address < range->items[rank - 1].end);
}

/* Whether some or all of FUNCTION, which may be NULL, is outside RANGE.  */
static inline bool
profiled_range_misses (const span_list *range, const struct function *function)
{
  return range->count && function
         && (!profiled_range_holds (range, function->start)
             || (function->kind == FUNCTION_DECLARED
                 && !profiled_range_holds (range, function->end - 1)));
}

/* Say in PROFILE's notes what RANGE leaves out.  If any of it must have run,
   which PROFILE's facts show, add to WARNINGS instead.  */
void profiled_range_describe (const span_list *range, struct profile *profile,
                              text_list *warnings);

#endif
