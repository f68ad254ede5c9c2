/* The key by which a function is paired with itself in another build.  It
   leaves out all that a compiler numbers, so the clones of a function share a
   key, and so do its lambdas of one signature.  */

#ifndef GP_GMON_REPORT_KEY_H
#define GP_GMON_REPORT_KEY_H

#include "model/demangle.h"

/* Return a printable key, such as "main", "util.c:hash" or "n::f#1c9e40b7".
   FILE is from image_qualifying_file.  The caller frees the result.  */
char *function_key (const struct demangled *symbol, const char *file);

#endif
