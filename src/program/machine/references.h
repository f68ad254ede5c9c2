/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a function's code calls, jumps to or takes the address of.  PLT stubs
   and IFUNCs are followed to the functions behind them.  Each function is
   decoded once, as the profiles of one program ask the same questions.  */

#ifndef GP_GMON_PROGRAM_MACHINE_REFERENCES_H
#define GP_GMON_PROGRAM_MACHINE_REFERENCES_H

#include "program/machine/code.h"

enum reference_kind
{
  REFERENCE_CALL,
  REFERENCE_JUMP,
  REFERENCE_ADDRESS,
  REFERENCE_THREAD, /* The address of the vtable that starts a std::thread.  */
  REFERENCE_IMPORT  /* The address of a library's function, from the GOT.  */
};

struct reference
{
  uint64_t site;
  uint64_t operand; /* The address that the instruction names, or 0.  */

  /* Never the function itself.  NULL for a branch through a pointer, or to
     anything but the entry of a function.  */
  const struct function *target;
  const struct dynamic_symbol *import; /* Behind a stub or the GOT; or NULL. */
  enum reference_kind kind;
};

typedef VECTOR (struct reference) reference_list;

/* The instruction of a stub that uses a WORD of the GOT.  */
struct stub_slot
{
  uint64_t site;
  const struct linked_word *word;
};

/* With only IMAGE set, it stands for a program whose code is unknown.  Any
   thread may use a cache.  */
struct code_cache
{
  const struct image *image;
  const struct instruction_set *set;
  _Atomic (struct decoded_code *) *functions; /* Each is NULL until needed.  */
  bool *is_in_table; /* For each function: whether data holds its address.  */
  VECTOR (const struct function *) hooks; /* Constructors and destructors.  */
  VECTOR (struct thread_slot) threads;    /* Sorted, like STUBS.  */
  VECTOR (struct stub_slot) stubs;
};

/* Fill the zeroed CACHE.  */
void code_cache_init (struct code_cache *cache, const struct image *image);
void code_cache_deinit (struct code_cache *cache);

/* Return the references of FUNCTION, which may be NULL.  */
const reference_list *references_of (struct code_cache *cache,
                                     const struct function *function);

/* Return the last of them that is at or before SITE, or NULL.  */
const struct reference *reference_at (struct code_cache *cache,
                                      const struct function *function,
                                      uint64_t site);

/* Let CODE's next selection, which starts at or after ADDRESS, skip most of
   the function's earlier instructions.  */
void code_cache_seek (struct code_cache *cache, struct code_reader *code,
                      uint64_t address);

/* Whether REFERENCE goes through the PLT or the GOT, as to a library.  */
bool reference_leaves_image (const struct reference *reference,
                             const struct image *image);

static inline bool
reference_is_branch (const struct reference *reference)
{
  return reference->kind == REFERENCE_CALL
         || reference->kind == REFERENCE_JUMP;
}

/* Whether it takes the address of its target.  */
static inline bool
reference_is_address (const struct reference *reference)
{
  return reference->kind == REFERENCE_ADDRESS
         || reference->kind == REFERENCE_THREAD;
}

#endif
