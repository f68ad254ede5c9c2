/* Symbols as people read them.  */

#ifndef GP_GMON_BASE_DEMANGLE_H
#define GP_GMON_BASE_DEMANGLE_H

/* Return SYMBOL demangled as gprofng does it, keeping a suffix such as "@plt";
   or NULL if it is not mangled.  The caller frees the result.  */
char *demangle (const char *symbol);

#endif
