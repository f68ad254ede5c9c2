/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "model/name_cache.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/text.h"
#include "model/short_name.h"

#define DIGITS "0123456789"

enum
{
  KEY_NAME_LIMIT = 200
};

/* What has been worked out for one symbol so far.  */
struct forms
{
  struct demangled demangled;
  char *names[NAME_STYLE_COUNT];
  char *key; /* Without a file.  */
};

void
name_cache_deinit (struct name_cache *cache)
{
  VECTOR_FOR_EACH (entry, &cache->symbols.entries)
    {
      struct forms *forms = (*entry)->value;
      demangled_deinit (&forms->demangled);
      for (size_t style = 0; style < NAME_STYLE_COUNT; style++)
        free (forms->names[style]);
      free (forms->key);
      free (forms);
    }
  map_deinit (&cache->symbols);
  map_deinit (&cache->qualified_keys);
}

/* CACHE must be locked.  */
static struct forms *
forms_of (struct name_cache *cache, const char *symbol)
{
  struct map_entry *entry = map_insert_text (&cache->symbols, symbol);
  if (!entry->value)
    {
      struct forms *forms = entry->value = XCNEW (struct forms);
      demangled_init (&forms->demangled, entry->key);
    }
  return entry->value;
}

const char *
name_cache_name (struct name_cache *cache, const char *symbol, unsigned style)
{
  pthread_mutex_lock (&cache->lock);
  struct forms *forms = forms_of (cache, symbol);
  if (!forms->names[style])
    {
      AUTO_FREE char *name = demangled_name (&forms->demangled, style);
      forms->names[style] = text_printable (name ? name : symbol);
    }
  pthread_mutex_unlock (&cache->lock);
  return forms->names[style];
}

/* Return NAME without clone suffixes and the numbers of unnamed things, as in
   GCC's "{lambda()#2}", Rust's "{closure#2}" and clang's "$_2".  */
static char *
without_numbers (const char *name)
{
  static const char *const marks[] = { "#", "$_", "._anon_" };
  const char *clone = strstr (name, CLONE_MARK);
  char *text = xstrndup (name, clone ? (size_t)(clone - name)
                                     : name_stem_length (name));
  char *out = text + strcspn (text, "#$.");
  for (const char *in = out; *in;)
    {
      size_t length = 0;
      for (size_t i = 0; !length && i < ARRAY_SIZE (marks); i++)
        length = has_prefix (in, marks[i]) ? strlen (marks[i]) : 0;
      size_t kept = length ? length : 1 + strcspn (in + 1, "#$.");
      memmove (out, in, kept);
      out += kept;
      in += kept + (length ? strspn (in + length, DIGITS) : 0);
    }
  *out = '\0';
  return text;
}

/* A hash stands for the parameters and template arguments.  */
static char *
key_of (const struct demangled *symbol)
{
  AUTO_FREE char *whole
      = without_numbers (symbol->text ? symbol->text : symbol->stem);
  AUTO_FREE char *brief = demangled_name (symbol, NAMES_SHORT);
  if (brief)
    brief[strcspn (brief, "@")] = '\0';
  AUTO_FREE char *name = brief ? without_numbers (brief) : xstrdup (whole);
  char hash[sizeof "#0123abcd"] = "";
  if (strcmp (name, whole) != 0 || strlen (name) > KEY_NAME_LIMIT)
    snprintf (hash, sizeof hash, "#%08" PRIx32,
              (uint32_t)hash_bytes (0, whole, strlen (whole)));
  name[strnlen (name, KEY_NAME_LIMIT)] = '\0';

  /* Another build may inline a function, or move code that has no symbol.  */
  bool drops_suffix = strcmp (symbol->suffix, "@inlined") == 0
                      || has_prefix (symbol->suffix, "@0x");
  AUTO_FREE char *suffix
      = xstrndup (symbol->suffix, drops_suffix ? 0 : KEY_NAME_LIMIT);
  AUTO_FREE char *key = concat (name, hash, suffix, NULL);
  return text_printable (key);
}

const char *
name_cache_key (struct name_cache *cache, const char *symbol, const char *file)
{
  pthread_mutex_lock (&cache->lock);
  struct forms *forms = forms_of (cache, symbol);
  if (!forms->key)
    forms->key = key_of (&forms->demangled);
  const char *key = forms->key;
  if (file)
    {
      AUTO_FREE char *printable = text_printable (file);
      AUTO_FREE char *qualified = concat (printable, ":", key, NULL);
      key = map_insert_text (&cache->qualified_keys, qualified)->key;
    }
  pthread_mutex_unlock (&cache->lock);
  return key;
}

void
name_cache_shorten_all (struct name_cache *cache, text_list *symbols)
{
  VECTOR_FOR_EACH (symbol, symbols)
    *symbol = reconcat (*symbol, name_cache_name (cache, *symbol, NAMES_SHORT),
                        NULL);
  text_list_sort_unique (symbols);
}
