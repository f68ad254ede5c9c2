#include "convert/images.h"

#include "symbols/symbols.h"

struct entry
{
  char *key;
  struct image image;
  struct error *error;
};

static hashval_t
hash_entry (const void *entry)
{
  return htab_hash_string (((const struct entry *)entry)->key);
}

static int
entry_has_key (const void *entry, const void *key)
{
  return strcmp (((const struct entry *)entry)->key, key) == 0;
}

static void
free_entry (void *pointer)
{
  struct entry *entry = pointer;
  free (entry->key);
  image_deinit (&entry->image);
  error_free (entry->error);
  free (entry);
}

void
image_cache_deinit (struct image_cache *cache)
{
  if (cache->entries)
    htab_delete (cache->entries);
}

struct error *
image_cache_get (struct image_cache *cache, const char *path,
                 const char *symbols_path, struct image **image)
{
  const char *key = path ? path : symbols_path;
  pthread_mutex_lock (&cache->lock);
  if (!cache->entries)
    cache->entries = htab_create (1, hash_entry, entry_has_key, free_entry);
  void **slot = htab_find_slot_with_hash (cache->entries, key,
                                          htab_hash_string (key), INSERT);
  struct entry *entry = *slot;
  if (!entry)
    {
      *slot = entry = XCNEW (struct entry);
      entry->key = xstrdup (key);
      entry->error = symbols_load (path, symbols_path, &entry->image);
    }
  pthread_mutex_unlock (&cache->lock);

  *image = entry->error ? NULL : &entry->image;
  return entry->error ? error_new ("%s", entry->error->message) : NULL;
}
