#include "match/runtime.h"

static bool
has_any (const struct image *image, const char *const *names)
{
  for (; *names; names++)
    if (image_imports (image, *names) || image_defines (image, *names))
      return true;
  return false;
}

bool
runtime_is_hosted (const struct image *image)
{
  static const char *const signs[] = { "__libc_start_main",
                                       "__gmon_start__",
                                       "__libc_csu_init",
                                       "mainCRTStartup",
                                       "_DYNAMIC",
                                       "runtime.osinit",
                                       NULL };
  if (image->target.system != SYSTEM_OTHER)
    return true;
  VECTOR_FOR_EACH (function, &image->functions)
    if (function->kind == FUNCTION_STUB)
      return true;
  return has_any (image, signs);
}

bool
runtime_lacks_profiling (const struct image *image)
{
  static const char *const signs[]
      = { "_mcleanup", "__monstartup", "monstartup", "_monstartup",
          "mcount",    "_mcount",      "profil",     NULL };
  bool has_names
      = image->has_code && (!image->stripped || image->imports.count > 1);
  return has_names && !has_any (image, signs);
}

/* glibc's start-up code for -pg defines __gmon_start__ and calls monstartup by
   another name, and that of the BSDs has an eprol.  */
bool
runtime_sets_own_range (const struct image *image)
{
  if (!image->is_elf || image->landmarks.startup_end != NO_ADDRESS)
    return false;
  return image_imports (image, "monstartup")
         || (image_defines (image, "monstartup")
             && !image_defines (image, "__gmon_start__"));
}

/* Linkers define etext only for a program that refers to it.  */
bool
runtime_uses_etext (const struct image *image)
{
  return image->landmarks.etext != NO_ADDRESS
         && !image_defines (image, "__gmon_start__");
}
