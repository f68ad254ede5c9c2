/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "program/image_cache.h"

#include "model/demangle.h"
#include "program/program.h"
#include "program/symbols.h"

/* Programs that nobody holds are kept for the next profile: a few whatever
   their size, and more if they are small.  Those that a search only tried are
   counted apart, so that they do not push out those that are converted.  */
enum
{
  FEW_PROGRAMS = 3,
  PROGRAM_LIMIT = 512,
  MEMORY_LIMIT = 24 << 20,
  MEMORY_PER_FUNCTION = 256
};

struct cached_program
{
  struct program program; /* First, so that an image leads here.  */
  struct image_cache *cache;
  char *file;
  bool is_read;
  size_t code_size;    /* Of the code that is in memory.  */
  struct error *error; /* Why it could not be read.  */
  size_t holders;      /* Under the cache's lock.  */
};

static void
cached_program_free (struct cached_program *cached)
{
  program_deinit (&cached->program);
  error_free (cached->error);
  free (cached->file);
  free (cached);
}

void
image_cache_deinit (struct image_cache *cache)
{
  VECTOR_FOR_EACH (each, &cache->programs)
    cached_program_free (*each);
  free (cache->programs.items);
}

static struct cached_program *
take_out (struct image_cache *cache, size_t index)
{
  struct cached_program **all = cache->programs.items, *taken = all[index];
  for (cache->programs.count--; index < cache->programs.count; index++)
    all[index] = all[index + 1];
  return taken;
}

/* What a conversion adds is about as large as the program's files.  */
static uint64_t
estimate_memory (const struct image *image, bool is_converted)
{
  uint64_t files
      = (uint64_t)(image->status.st_size + image->symbols_status.st_size);
  return MEMORY_PER_FUNCTION * image->functions.count
         + (is_converted ? files : 0);
}

/* Each program has an open file, and they get a quarter of all.  An error of
   the system may be transient, so it is not kept.  */
static void
free_unused (struct image_cache *cache)
{
  uint64_t count[2] = { 0 }, bytes[2] = { 0 };
  size_t limit = min_u64 (PROGRAM_LIMIT, (size_t)sysconf (_SC_OPEN_MAX) / 4);
  for (size_t i = cache->programs.count; i-- > 0;)
    {
      const struct cached_program *each = cache->programs.items[i];
      if (each->holders)
        continue;
      bool is_converted = each->program.is_converted;
      bytes[is_converted]
          += each->code_size
             + estimate_memory (&each->program.image, is_converted);
      if ((++count[is_converted] > FEW_PROGRAMS
           && bytes[is_converted] > MEMORY_LIMIT)
          || count[0] + count[1] > limit
          || (each->error && each->error->is_from_system))
        cached_program_free (take_out (cache, i));
    }
}

static struct cached_program *
hold (struct image_cache *cache, const char *file)
{
  struct cached_program *found = NULL;
  pthread_mutex_lock (&cache->lock);
  for (size_t i = cache->programs.count; !found && i-- > 0;)
    if (strcmp (cache->programs.items[i]->file, file) == 0)
      found = take_out (cache, i);
  if (!found)
    {
      found = XCNEW (struct cached_program);
      program_init (&found->program);
      found->cache = cache;
      found->file = xstrdup (file);
    }
  found->holders++;
  VECTOR_PUSH (&cache->programs, found);
  pthread_mutex_unlock (&cache->lock);
  return found;
}

void
image_cache_release (struct image *image)
{
  struct cached_program *cached = (struct cached_program *)image;
  struct image_cache *cache = cached->cache;
  pthread_mutex_lock (&cache->lock);
  if (--cached->holders == 0)
    free_unused (cache);
  pthread_mutex_unlock (&cache->lock);
}

static void
load (struct cached_program *cached, const char *path,
      const char *symbols_path, const char *name)
{
  struct image *image = &cached->program.image;
  cached->is_read = true;
  cached->error = symbols_load (path, symbols_path, image);
  if (!cached->error)
    cached->code_size = image_keep_code (image, 2 * DECODER_LOOKAHEAD);
  if (name)
    image->path = reconcat (image->path, name, NULL);
  /* How symbols are shortened depends on the program's languages.  */
  if (cached->cache->short_names)
    {
      image->name_style = NAMES_SHORT;
      VECTOR_FOR_EACH (function, &image->functions)
        image->name_style |= demangle_language_shown_by (function->name);
    }
  /* Archived objects with other names must not be taken for each other.  */
  image->identity ^= image->name_style;
}

static struct error *
get (struct cached_program *cached, const char *path, const char *symbols_path,
     const char *name, struct image **image)
{
  *image = &cached->program.image;
  image_lock (*image);
  if (!cached->is_read)
    load (cached, path, symbols_path, name);
  image_unlock (*image);
  if (!cached->error)
    return NULL;
  struct error *err = XDUP (struct error, cached->error);
  err->message = xstrdup (err->message);
  image_cache_release (*image);
  *image = NULL;
  return err;
}

struct error *
image_cache_get (struct image_cache *cache, const char *path,
                 const char *symbols_path, struct image **image)
{
  struct cached_program *cached = hold (cache, path ? path : symbols_path);
  return error_advise (get (cached, path, symbols_path, NULL, image),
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
  return error_name_copy (get (hold (cache, file), file, NULL, name, image),
                          file, name);
}
