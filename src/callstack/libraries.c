/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What shared libraries may do with a program's functions.  Any library may
   call one whose address is taken, or that is exported.  The C and maths
   libraries do so only from the few functions that are known to.  */

#include "callstack/run.h"
#include "callstack/tuning.h"

/* NAME has no leading underscores.  A PATTERN may end with "*".  */
static bool
is_named (const char *name, const char *pattern)
{
  for (; *name && *name == *pattern; name++)
    pattern++;
  return *name == *pattern || *pattern == '*';
}

static bool
is_listed (const char *name, const char *const *patterns)
{
  name += strspn (name, "_");
  while (*patterns && !is_named (name, *patterns))
    patterns++;
  return *patterns;
}

#define IS_LISTED(name, ...)                                                  \
  is_listed (name, (const char *const[]){ __VA_ARGS__, NULL })

static const struct receiver *
find_receiver (const char *name)
{
  static const struct receiver known[] = {
    { "pthread_create*", CALLS_AT_ONCE, THREAD_CALLS, true, true },
    { "thrd_create*", CALLS_AT_ONCE, THREAD_CALLS, true, true },
    { "ZNSt6thread15_M_start_thread*", CALLS_AT_ONCE, THREAD_CALLS, true,
      true },
    { "GOMP_parallel*", CALLS_AT_ONCE, THREAD_CALLS, true, true },
    { "GOMP_task*", CALLS_AT_ONCE, THREAD_CALLS, true, true },
    { "kmpc_fork_call*", CALLS_AT_ONCE, THREAD_CALLS, true, true },
    { "qsort*", CALLS_AT_ONCE, COMPARISON_CALLS, true, false },
    { "bsearch*", CALLS_AT_ONCE, CALLBACK_CALLS, true, false },
    { "pthread_once*", CALLS_AT_ONCE, 1, true, false },
    { "cxa_atexit*", CALLS_AT_EXIT, 0, false, false },
    { "cxa_throw*", CALLS_AT_ONCE, 0, false, false },
  };
  name += strspn (name, "_");
  for (size_t i = 0; i < ARRAY_SIZE (known); i++)
    if (is_named (name, known[i].pattern))
      return &known[i];
  return NULL;
}

const struct receiver *
receiver_named (const struct reference *reference)
{
  return reference->import   ? find_receiver (reference->import->name)
         : reference->target ? find_receiver (reference->target->name)
                             : NULL;
}

/* When glibc's function NAME calls back.  */
static enum callback_time
glibc_callback_time (const char *name)
{
  const struct receiver *receiver = find_receiver (name);
  if (receiver)
    return receiver->time;
  if (IS_LISTED (name, "lfind", "lsearch", "tsearch", "tfind", "tdelete",
                 "twalk*", "tdestroy", "ftw*", "nftw*", "fts*", "glob",
                 "glob64", "scandir*", "argp_*", "obstack*", "call_once",
                 "clone", "dl_iterate_phdr", "xdr*", "svc*", "clnt*",
                 "callrpc", "yp_all"))
    return CALLS_AT_ONCE;
  if (IS_LISTED (name, "atexit", "on_exit", "cxa_thread_atexit*"))
    return CALLS_AT_EXIT;
  if (IS_LISTED (name, "signal", "sysv_signal", "bsd_signal", "sigaction",
                 "sigset", "sigvec", "pthread_key_create", "tss_create",
                 "timer_create", "aio_*", "lio_listio*", "mq_notify",
                 "getaddrinfo_a"))
    return CALLS_ON_EVENT;
  if (IS_LISTED (name, "exit", "error*", "err", "errx", "verr*",
                 "pthread_exit", "thrd_exit"))
    return CALLS_THE_STORED;
  return IS_LISTED (name, "dlopen", "dlmopen", "dlsym", "dlvsym",
                    "fopencookie", "register_printf*", "register_atfork",
                    "makecontext", "ZSt15set_new_handler*")
             ? CALLS_ANY_TIME
             : CALLS_NEVER;
}

/* C++'s operators new and delete only call malloc and free.  */
static bool
is_known (const struct dynamic_symbol *import)
{
  return import->is_from_glibc
         || IS_LISTED (import->name, "Znw*", "Zna*", "Zdl*", "Zda*");
}

/* The C library calls these by name, so that a program can replace them.  */
static bool
is_replacement (const struct dynamic_symbol *symbol)
{
  return IS_LISTED (symbol->name, "malloc", "calloc", "realloc", "free",
                    "memalign", "memcpy", "memset", "matherr", "malloc_hook",
                    "free_hook", "Znw*", "Zdl*");
}

static enum callback_time
add_import (struct libraries *libraries, const struct dynamic_symbol *import)
{
  enum callback_time time = glibc_callback_time (import->name);
  libraries->all_call_back |= time == CALLS_ANY_TIME;
  if (!is_known (import))
    {
      libraries->has_unknown = true;
      time = CALLS_AT_ONCE;
    }

  libraries->some_call_back |= time == CALLS_AT_ONCE;
  libraries->pointers_call_back |= import->is_address_taken
                                   && time != CALLS_NEVER
                                   && time != CALLS_THE_STORED;
  return time;
}

const struct function *
exported_function (const struct image *image,
                   const struct dynamic_symbol *symbol)
{
  return symbol->is_export ? image_function_at (
             image, target_code_address (&image->target, symbol->address))
                           : NULL;
}

enum callback_time
libraries_callback_time (const struct recorded_run *run,
                         const struct reference *reference)
{
  const struct function *target = reference->target;
  if (reference->import)
    return run->libraries.all_call_back
               ? CALLS_AT_ONCE
               : run->libraries.times[reference->import
                                      - run->image->linkage.symbols.items];
  if (!target || !run->image->has_libraries)
    return CALLS_NEVER;
  /* glibc links atexit into the program.  */
  return target->kind == FUNCTION_STUB          ? CALLS_AT_ONCE
         : strcmp (target->name, "atexit") == 0 ? CALLS_AT_EXIT
                                                : CALLS_NEVER;
}

/* A static program has the common ones without an import.  */
bool
libraries_take_no_callback (const struct recorded_run *run,
                            const struct reference *reference)
{
  if (reference->import)
    return run->libraries
               .times[reference->import - run->image->linkage.symbols.items]
           == CALLS_NEVER;
  return reference->target
         && IS_LISTED (reference->target->name, "malloc", "calloc", "memcpy*",
                       "memset*", "strlen*", "Znw*");
}

/* Return the stub that ARC's site calls, if that is the site's only call that
   may lead to code with -pg outside the program.  */
static const struct function *
stub_called (struct code_cache *cache, const struct arc *arc)
{
  const struct function *stub = NULL;
  size_t count = 0;
  struct code_reader code;
  code_reader_init (&code, cache->image);

  code_select_calls (&code, arc->from, arc->from + arc->bucket);
  for (struct instruction call; code_next_call (&code, &call);)
    {
      const struct reference *each = reference_at (
          cache, image_function_at (cache->image, call.address), call.address);
      if (each
          && ((each->target && each->target->kind != FUNCTION_STUB)
              || (each->import && each->import->is_from_glibc)))
        continue;
      stub = each ? each->target : NULL;
      count++;
    }
  return count == 1 ? stub : NULL;
}

static bool
leads_to_library (const struct image *image, const struct arc *arc)
{
  return arc->self >= VECTOR_LAST (&image->sections)->end
         && arc->self != ARC_TO_UNKNOWN;
}

/* Let each arc into a library lead to the stub that was called instead.  */
static void
redirect_arcs (struct recording *recording, struct code_cache *cache)
{
  const struct image *image = cache->image;

  const struct function *unnamed = NULL;
  for (size_t i = 0; !unnamed && i < cache->stubs.count; i++)
    {
      const struct function *stub
          = image_function_at (image, cache->stubs.items[i].site);
      unnamed = strcmp (stub->name, UNNAMED_STUB) == 0 ? stub : NULL;
    }
  const struct arc *previous = NULL;
  VECTOR_FOR_EACH (arc, &recording->arcs)
    if (unnamed && leads_to_library (image, arc))
      {
        /* After a tail call, one site has arcs to several functions.  */
        bool is_alone = (!previous || previous->from != arc->from)
                        && (arc == VECTOR_LAST (&recording->arcs)
                            || arc[1].from != arc->from);
        const struct function *stub
            = is_alone ? stub_called (cache, arc) : NULL;
        arc->self = (stub ? stub : unnamed)->start;
        previous = arc;
      }
  if (previous)
    recording_normalise (recording);
}

void
libraries_examine (struct recorded_run *run)
{
  const struct linkage *linkage = &run->image->linkage;
  struct libraries *libraries = &run->libraries;
  libraries->times
      = ARENA_NEW (&run->arena, enum callback_time, linkage->symbols.count);
  if (!run->image->has_libraries)
    return;
  VECTOR_FOR_EACH (symbol, &linkage->symbols)
    if (symbol->is_import)
      libraries->times[symbol - linkage->symbols.items]
          = add_import (libraries, symbol);
    else if (symbol->is_export)
      {
        libraries->all_call_back |= is_replacement (symbol);
        libraries->exports_all |= strcmp (symbol->name, "main") == 0;
      }
  /* Nothing may show which library function a call leads to.  */
  bool is_blind = !linkage->symbols.count || !run->cache->set
                  || !run->cache->set->finds_indirect_jumps;
  libraries->has_unknown |= is_blind || libraries->all_call_back;
  libraries->pointers_call_back |= libraries->has_unknown;
  if (run->recording.range_rule == RANGE_TO_ETEXT)
    redirect_arcs (&run->recording, run->cache);
}

void
libraries_list_calls (struct code_cache *cache, uint64_t mcount,
                      struct profile *profile)
{
  const struct image *image = cache->image;

  VECTOR_FOR_EACH (facts, &profile->facts)
    {
      const reference_list *references
          = references_of (cache, image_function_at (image, facts->start));
      VECTOR_FOR_EACH (call, references)
        {
          if (!reference_is_branch (call)
              || (mcount && call->operand == mcount)
              || !reference_leaves_image (call, image))
            continue;
          const char *name = call->import   ? call->import->name
                             : call->target ? call->target->name
                                            : UNNAMED_STUB;
          /* These are called only when the program fails.  */
          if (!name_is_mcount (name)
              && !IS_LISTED (name, "stack_chk_fail", "assert_fail", "abort",
                             "Unwind_Resume"))
            VECTOR_PUSH (&profile->library_calls,
                         (struct library_call){ facts->start, name });
        }
    }
}
