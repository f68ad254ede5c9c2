/* What a function's name says about its place in a stack.  */

#ifndef GP_GMON_CALLSTACK_NAME_TRAITS_H
#define GP_GMON_CALLSTACK_NAME_TRAITS_H

#include "model/image.h"

enum name_trait
{
  TRAIT_MAIN = 1,
  TRAIT_PROFILER = 2, /* It counts calls, which is not the program's work.  */
  TRAIT_SUFFIX = 4    /* It has a dot, as the parts of split functions do.  */
};

/* FUNCTION is one of IMAGE's, or NULL.  Its name is read only once.  */
bool function_has_trait (const struct image *image,
                         const struct function *function,
                         enum name_trait trait);

#endif
