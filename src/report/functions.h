/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The functions that are in a profile's stacks, with their names and figures.
   A stretch of code that no symbol covers counts as a function too.  */

#ifndef GP_GMON_REPORT_FUNCTIONS_H
#define GP_GMON_REPORT_FUNCTIONS_H

#include "model/name_cache.h"
#include "model/profile.h"

#define NO_FUNCTION UINT32_MAX

struct table_function
{
  uint32_t module; /* NO_MODULE for <Unknown> and <Truncated-stack>.  */
  uint64_t start;
  const char *symbol; /* Any bytes; see function_name.  */
  struct name_cache *names;
  unsigned name_style;
  const char *qualifying_file; /* See image_qualifying_file.  */
  const char *file;            /* Where it starts in the source; or NULL.  */
  uint32_t line;
  bool is_inlined;
  bool is_startup; /* It is main, or the caller of main.  */
  bool has_arc;    /* An arc leads to it, if only one that counts samples.  */

  /* Its code was not sampled, or only in part.  Its values are lower bounds,
     so 0 means unknown, and it has no upper bound.  */
  bool is_outside_range;

  uint64_t self, inclusive;
  uint64_t inclusive_min, inclusive_max; /* What the profile proves.  */

  /* 0 means unknown: the function ran, so its calls were not counted.  */
  uint64_t calls;
  bool has_uncounted_calls; /* A library seems to have made further ones.  */
};

struct function_list
{
  struct table_function *items;
  size_t count, capacity;

  /* Indexes of ITEMS, for each of the profile's leaves and for the innermost
     frame of each of its stacks.  NO_FUNCTION where no sample leads.  */
  uint32_t *of_leaf, *of_stack;

  text_list gap_symbols;   /* For code that no symbol covers.  */
  struct name_cache names; /* For the functions in no module.  */
};

/* Fill the zeroed FUNCTIONS, with their calls and their self values of METRIC.
   The largest self value comes first, and then the most calls.  */
void function_list_init (struct function_list *functions,
                         const struct profile *profile, uint32_t metric);
void function_list_deinit (struct function_list *functions);

/* Return FUNCTION's printable name; the short one has no parameters or
   template arguments.  A symbol is demangled only when one of these asks for
   it.  */
static inline const char *
function_name (const struct table_function *function)
{
  return name_cache_name (function->names, function->symbol,
                          function->name_style);
}

static inline const char *
function_short_name (const struct table_function *function)
{
  return name_cache_name (function->names, function->symbol,
                          function->name_style | NAMES_SHORT);
}

/* The name for formats that must give every function a number, and so can say
   only here that it is unknown.  */
const char *function_export_name (const struct table_function *function);

/* Fill the empty list with the functions of shared libraries that FUNCTION's
   code calls, as symbols or as short names.  Their time is not in the
   profile.  */
void function_unmeasured_calls (const struct table_function *function,
                                const struct profile *profile, bool as_symbols,
                                text_list *symbols);

#endif
