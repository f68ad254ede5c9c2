/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The names of symbols.  Each is worked out when it is first asked for, and a
   symbol is demangled once for all its forms.  Threads may share a cache, and
   a zeroed one is empty.  */

#ifndef GP_GMON_MODEL_NAME_CACHE_H
#define GP_GMON_MODEL_NAME_CACHE_H

#include <pthread.h>

#include "base/map.h"
#include "base/text.h"
#include "model/demangle.h"

struct name_cache
{
  pthread_mutex_t lock;
  struct map symbols;
  struct map qualified_keys; /* Holds those that name a file.  */
};

void name_cache_deinit (struct name_cache *cache);

/* Return SYMBOL's printable name in STYLE.  SYMBOL may be demangled already.
   The result belongs to CACHE.  */
const char *name_cache_name (struct name_cache *cache, const char *symbol,
                             unsigned style);

/* Return the printable key by which a function is paired with itself in
   another build, such as "main", "util.c:hash" or "n::f#1c9e40b7".  It leaves
   out all that a compiler numbers, so the clones of a function share a key,
   and so do its lambdas of one signature.  FILE is from image_qualifying_file.
   The result belongs to CACHE.  */
const char *name_cache_key (struct name_cache *cache, const char *symbol,
                            const char *file);

/* Replace SYMBOLS by their short names, in order and each once.  */
void name_cache_shorten_all (struct name_cache *cache, text_list *symbols);

#endif
