/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "program/machine/mcount.h"

bool
name_is_mcount (const char *name)
{
  static const char *const names[]
      = { "mcount", "mcount_internal", "mcount_private", "fentry__",
          "gnu_mcount_nc" };
  name += strspn (name, "_.");
  for (size_t i = 0; i < ARRAY_SIZE (names); i++)
    if (*name == *names[i] && has_prefix (name, names[i])
        && strchr ("@", name[strlen (names[i])]))
      return true;
  return false;
}

uint64_t
mcount_operand (struct code_cache *cache, uint64_t self)
{
  struct instruction call;
  struct code_reader code;
  code_reader_init (&code, cache->image);
  const struct function *function = image_function_at (cache->image, self);
  if (!function || self == function->start
      || !code_call_before (&code, self, &call))
    return 0;
  /* The instruction may start earlier, with a prefix.  */
  const struct reference *last = reference_at (cache, function, call.address);
  return last && last->site + 1 >= call.address ? last->operand : 0;
}

const struct reference *
mcount_call (struct code_cache *cache, const struct function *function,
             uint64_t mcount)
{
  if (!mcount)
    return NULL;
  const reference_list *references = references_of (cache, function);
  VECTOR_FOR_EACH (reference, references)
    if (reference->site - function->start >= LONGEST_PROLOGUE)
      break;
    else if (reference->operand == mcount)
      return reference;
  return NULL;
}

bool
image_calls_mcount (const struct image *image)
{
  VECTOR_FOR_EACH (import, &image->imports)
    if (name_is_mcount (*import))
      return true;
  VECTOR_FOR_EACH (function, &image->functions)
    if (name_is_mcount (function->name))
      return true;
  return false;
}
