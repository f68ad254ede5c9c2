#include "program/image_cache.h"

#include <fcntl.h>

#include "base/file.h"
#include "model/demangle.h"
#include "program/symbols.h"

struct entry
{
  struct image image; /* First, so that an image leads to its entry.  */
  const char *file;   /* The key in the cache.  */
  struct error *error;
  pthread_mutex_t lock; /* Per entry, so that one load blocks no other.  */
  size_t holders;
  bool stays_open;
  bool is_closed; /* By image_cache_release.  */
};

void
image_cache_deinit (struct image_cache *cache)
{
  VECTOR_FOR_EACH (each, &cache->entries.entries)
    {
      struct entry *entry = (*each)->value;
      image_deinit (&entry->image);
      error_free (entry->error);
      free (entry);
    }
  map_deinit (&cache->entries);
}

static struct error *
reopen (struct entry *entry)
{
  struct image *image = &entry->image;
  AUTO_CLOSE int fd = open (entry->file, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  struct error *err
      = fd < 0 ? error_errno ("%s", image->path)
               : file_check_unchanged (fd, image->path, &image->status);
  if (err)
    return err;
  image_set_file (image, fd);
  entry->is_closed = false;
  fd = -1;
  return NULL;
}

static struct entry *
find_entry (struct image_cache *cache, const char *file)
{
  pthread_mutex_lock (&cache->lock);
  struct map_entry *found = map_insert_text (&cache->entries, file);
  struct entry *entry = found->value;
  if (!entry)
    {
      found->value = entry = XCNEW (struct entry);
      entry->file = found->key;
      pthread_mutex_init (&entry->lock, NULL);
    }
  pthread_mutex_unlock (&cache->lock);
  return entry;
}

/* How symbols are shortened depends on the program's languages.  */
static unsigned
short_name_style (const struct image *image)
{
  unsigned style = NAMES_SHORT;
  VECTOR_FOR_EACH (function, &image->functions)
    style |= demangle_language_shown_by (function->name);
  return style;
}

static struct error *
load (struct image_cache *cache, const char *path, const char *symbols_path,
      struct entry *entry)
{
  struct image *image = &entry->image;
  struct error *err = symbols_load (path, symbols_path, image);
  if (err)
    {
      image_deinit (image);
      *image = (struct image){ 0 };
      /* An error of the system may be transient, so it is not cached.  */
      entry->error = err->is_from_system ? NULL : err;
      return entry->error ? NULL : err;
    }
  if (cache->short_names)
    image->name_style = short_name_style (image);
  /* Archived objects with other names must not be taken for each other.  */
  image->identity ^= image->name_style;
  entry->stays_open = cache->open_room-- > 0;
  return NULL;
}

static struct error *
get (struct image_cache *cache, struct entry *entry, const char *path,
     const char *symbols_path, const char *name, struct image **image)
{
  struct error *err = NULL;
  pthread_mutex_lock (&entry->lock);
  if (!entry->image.path && !entry->error)
    {
      err = load (cache, path, symbols_path, entry);
      if (name && entry->image.path)
        entry->image.path = reconcat (entry->image.path, name, NULL);
    }
  if (entry->error)
    err = error_advise (error_new ("%s", entry->error->message),
                        entry->error->advice, entry->error->batch_advice);
  else if (entry->is_closed)
    err = reopen (entry);
  entry->holders += !err;
  pthread_mutex_unlock (&entry->lock);
  *image = err ? NULL : &entry->image;
  return err;
}

struct error *
image_cache_get (struct image_cache *cache, const char *path,
                 const char *symbols_path, struct image **image)
{
  struct entry *entry = find_entry (cache, path ? path : symbols_path);
  return error_advise (get (cache, entry, path, symbols_path, NULL, image),
                       "Give the program as its linker wrote it, or a listing "
                       "of it from nm -S with --symbols",
                       NULL);
}

struct error *
error_name_copy (struct error *err, const char *file, const char *name)
{
  if (err && has_prefix (err->message, file))
    err->message
        = reconcat (err->message, name, err->message + strlen (file), NULL);
  return err;
}

struct error *
image_cache_get_copy (struct image_cache *cache, const char *file,
                      const char *name, struct image **image)
{
  struct error *err
      = get (cache, find_entry (cache, file), file, NULL, name, image);
  return error_name_copy (err, file, name);
}

void
image_cache_release (struct image *image)
{
  struct entry *entry = (struct entry *)image;
  pthread_mutex_lock (&entry->lock);
  if (--entry->holders == 0 && !entry->stays_open && image->is_open)
    {
      close (image->fd);
      image->is_open = false;
      entry->is_closed = true;
    }
  pthread_mutex_unlock (&entry->lock);
}
