#include "callstack/name_traits.h"

enum
{
  /* Tells a name without traits from one that has not been read.  */
  TRAITS_KNOWN = 8
};

static bool
is_profiler (const char *name)
{
  static const char *const names[]
      = { "mcount", "mcount_internal", "mcount_private", "fentry__",
          "gnu_mcount_nc" };
  while (*name == '_' || *name == '.')
    name++;
  for (size_t i = 0; i < ARRAY_SIZE (names); i++)
    if (*name == *names[i] && has_prefix (name, names[i]))
      {
        char next = name[strlen (names[i])];
        if (next == '\0' || next == '@')
          return true;
      }
  return false;
}

static unsigned
traits_of (const char *name)
{
  return TRAITS_KNOWN | (strcmp (name, "main") == 0 ? TRAIT_MAIN : 0)
         | (is_profiler (name) ? TRAIT_PROFILER : 0)
         | (strchr (name, '.') ? TRAIT_SUFFIX : 0);
}

bool
function_has_trait (const struct image *image, const struct function *function,
                    enum name_trait trait)
{
  if (!function)
    return false;
  /* An image made from reports has no memos while it grows.  */
  if (!image->memos)
    return traits_of (function->name) & trait;
  struct code_memo *memo = image_memo (image, function);
  if (!memo->name_traits)
    memo->name_traits = traits_of (function->name);
  return memo->name_traits & trait;
}
