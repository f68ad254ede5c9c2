/* What a function's code calls, jumps to or takes the address of.  PLT stubs
   and IFUNCs are followed to the functions behind them.  */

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

struct decoded_code
{
  reference_list references;    /* In order of site.  */
  VECTOR (uint64_t) boundaries; /* The addresses of some x86 instructions.  */
};

/* The word of a vtable that points to a std::thread's ENTRY.  */
struct thread_slot
{
  uint64_t address;
  const struct function *entry;
};

/* The instruction of a stub that uses a WORD of the GOT.  */
struct stub_slot
{
  uint64_t site;
  const struct linked_word *word;
};

/* The words through which a program's code calls.  Both lists are sorted.  */
struct slots
{
  VECTOR (struct thread_slot) threads;
  VECTOR (struct stub_slot) stubs;
};

/* Append the slots of STUB, which may be a whole section of them.  */
void references_find_slots (struct code_reader *code,
                            const struct function *stub, struct slots *slots);

/* Fill the zeroed DECODED from FUNCTION's instructions.  */
void references_find (struct code_reader *code,
                      const struct function *function,
                      const struct slots *slots, struct decoded_code *decoded);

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
