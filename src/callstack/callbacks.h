/* The calls that mcount cannot record.  It sees only calls to code that was
   built with -pg, and drops those that come from a shared library or from
   outside the profiled range.  So a thread's function, an OpenMP body or a
   callback has a caller in no arc.  */

#ifndef GP_GMON_CALLSTACK_CALLBACKS_H
#define GP_GMON_CALLSTACK_CALLBACKS_H

#include "callstack/call_sites.h"
#include "callstack/libraries.h"
#include "callstack/profiled_range.h"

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
  const struct reference
      *receiver; /* The call that gets the address, or NULL.  */
};

struct callbacks
{
  struct code_cache *cache;
  struct code_reader code;
  span_list range; /* See profiled_range_init.  */
  struct libraries libraries;
  const struct function *main; /* Or NULL.  */
  uint64_t mcount;     /* The operand of a call to mcount; 0 if unknown.  */
  bool has_threads;    /* Whether any callback is parallel.  */
  unsigned char *uses; /* Private flags for each function.  */
  VECTOR (struct callback) list;
};

/* CALLBACKS is zeroed except for its cache.  GRAPH and RAN were made from
 * RECORDING, and have no inferred calls yet.  */
void callbacks_init (struct callbacks *callbacks, const struct graph *graph,
                     const struct ran_functions *ran,
                     const struct recording *recording);
void callbacks_deinit (struct callbacks *callbacks);

/* Return the references of FUNCTION, which may be NULL.  */
static inline const reference_list *
callbacks_references (struct callbacks *callbacks,
                      const struct function *function)
{
  return code_cache_references (callbacks->cache, &callbacks->code, function);
}

/* Whether the arcs hold every call to FUNCTION, which may be NULL, from the
   profiled range.  */
bool callbacks_is_counted (struct callbacks *callbacks,
                           const struct function *function);

/* Whether FUNCTION may have calls that are in no arc although no library was
   handed it, as a constructor has.  */
bool callbacks_may_miss_calls (struct callbacks *callbacks,
                               const struct function *function);

/* Whether the address that is taken at SITE goes to a library function that
   keeps no pointer to it, and nowhere else.  */
bool callbacks_is_confined (const struct callbacks *callbacks, uint64_t site);

/* Append a link for each likely callback that also has recorded calls.  */
void callbacks_link (const struct callbacks *callbacks, link_list *links);

/* Return the function that SYMBOL exports, or NULL.  */
const struct function *callbacks_export (const struct callbacks *callbacks,
                                         const struct dynamic_symbol *symbol);

/* Whether FUNCTION counts calls, which is not the program's work.  */
static inline bool
function_is_profiler (const struct function *function)
{
  return function && name_is_mcount (function->name);
}

#endif
