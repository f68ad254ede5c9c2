/* Decoded code, kept beside its image because the profiles of one program ask
   the same questions.  Any thread may use a cache.  */

#ifndef GP_GMON_PROGRAM_MACHINE_CODE_CACHE_H
#define GP_GMON_PROGRAM_MACHINE_CODE_CACHE_H

#include "program/machine/references.h"

/* With only IMAGE set, it stands for a program whose code is unknown.  */
struct code_cache
{
  const struct image *image;
  _Atomic (struct decoded_code *) *functions; /* Each is NULL until needed.  */
  bool *is_in_table; /* For each function: whether data holds its address.  */
  struct slots slots;
};

/* Fill the zeroed CACHE.  */
void code_cache_init (struct code_cache *cache, const struct image *image);
void code_cache_deinit (struct code_cache *cache);

/* Return FUNCTION's references.  This may end CODE's selection.  */
const reference_list *code_cache_references (struct code_cache *cache,
                                             struct code_reader *code,
                                             const struct function *function);

/* Let CODE's next selection, which starts at or after ADDRESS, skip most of
   the function's earlier instructions.  */
void code_cache_seek (struct code_cache *cache, struct code_reader *code,
                      uint64_t address);

#endif
