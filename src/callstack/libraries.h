/* What shared libraries may do with a program's functions.  Any library may
   call one whose address is taken, or that is exported.  The C and maths
   libraries do so only from the few functions that are known to.  */

#ifndef GP_GMON_CALLSTACK_LIBRARIES_H
#define GP_GMON_CALLSTACK_LIBRARIES_H

#include "model/profile.h"
#include "model/recording.h"
#include "program/machine/mcount.h"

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

/* Return what is known of the function that REFERENCE leads to, or NULL.  */
const struct receiver *receiver_named (const struct reference *reference);

/* What a program's dynamic symbols show.  */
struct libraries
{
  const struct dynamic_symbol *symbols;
  enum callback_time *times; /* For each of those that is an import.  */
  bool are_shared;     /* If not, their calls are recorded like any others.  */
  bool has_unknown;    /* Some code outside it may call anything exported.  */
  bool some_call_back; /* It imports a function that does so at once.  */
  bool all_call_back;  /* Even the C library's other functions may.  */
  bool pointers_call_back; /* A pointer may lead to a library that does.  */
  bool exports_all;        /* As with -rdynamic, so an export means little.  */
};

/* Fill the zeroed LIBRARIES for CODE's image.  */
void libraries_init (struct libraries *libraries,
                     const struct code_reader *code);
void libraries_deinit (struct libraries *libraries);

/* Say when REFERENCE leads to a shared library that calls back.  */
enum callback_time libraries_callback_time (const struct libraries *libraries,
                                            const struct reference *reference);

/* Whether REFERENCE leads to a library function that is never handed one.  */
bool libraries_take_no_callback (const struct libraries *libraries,
                                 const struct reference *reference);

/* A library that was built with -pg adds arcs whose callee is not in CACHE's
   image.  Let each lead to the stub that was called instead.  */
void libraries_redirect_arcs (struct recording *recording,
                              struct code_cache *cache);

/* List what each function that PROFILE has facts of calls in libraries, except
   for the operand MCOUNT.  */
void libraries_list_calls (struct code_cache *cache, uint64_t mcount,
                           struct profile *profile);

#endif
