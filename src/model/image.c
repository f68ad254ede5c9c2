/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "model/image.h"

#include <errno.h>

#include "base/ascii.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/sort.h"
#include "model/short_name.h"
#include "model/uid_table.h"

enum
{
  KEPT_CODE_LIMIT = 1 << 20
};

void
image_init (struct image *image, const char *path)
{
  image->path = xstrdup (path);
  image->landmarks = (struct landmarks){ NO_ADDRESS, NO_ADDRESS, NO_ADDRESS,
                                         .etext = NO_ADDRESS };
}

void
image_deinit (struct image *image)
{
  arena_deinit (&image->arena);
  if (image->is_open)
    close (image->fd);
  free (image->path);
  free (image->symbols_path);
  free (image->sections.items);
  free (image->data_sections.items);
  free (image->functions.items);
  free (image->imports.items);
  free (image->unit_names.items);
  free (image->linkage.words.items);
  free (image->linkage.symbols.items);
  error_free (image->debug_problem);
  free (image->build_id);
  name_cache_deinit (&image->shown_names);
}

void
image_lock (const struct image *image)
{
  pthread_mutex_lock ((pthread_mutex_t *)&image->lock);
}

void
image_unlock (const struct image *image)
{
  pthread_mutex_unlock ((pthread_mutex_t *)&image->lock);
}

struct error *
image_check_unchanged (const struct image *image)
{
  struct error *err
      = image->is_open
            ? file_check_unchanged (image->fd, image->path, &image->status)
            : NULL;
  if (!err && image->is_open && (errno = image->read_error))
    err = error_errno ("%s: cannot read its code", image->path);
  return err;
}

void
image_restrict_readers (const struct image *image, struct stat *readers)
{
  file_restrict_readers (readers, &image->status);
  if (image->symbols_path)
    file_restrict_readers (readers, &image->symbols_status);
}

const struct section *
image_section_at (const struct image *image, uint64_t address)
{
  size_t rank = VECTOR_RANK (&image->sections, start, address);
  const struct section *section
      = rank ? &image->sections.items[rank - 1] : NULL;
  return section && address < section->end ? section : NULL;
}

const struct function *
image_function_at (const struct image *image, uint64_t address)
{
  return image_span_at (image, address).function;
}

/* Narrow SPAN, which holds ADDRESS, so that it does not cross EDGE.  */
static void
stop_at (struct span *span, uint64_t address, uint64_t edge)
{
  if (edge <= address)
    span->start = max_u64 (span->start, edge);
  else
    span->end = min_u64 (span->end, edge);
}

/* The number of functions that start at or before ADDRESS.  */
static size_t
function_rank (const struct image *image, uint64_t address)
{
  const struct function *all = image->functions.items;
  if (!image->block_ranks || address < all->start)
    return VECTOR_RANK (&image->functions, start, address);
  const uint32_t *ranks
      = image->block_ranks
        + min_u64 ((address - all->start) >> image->block_bits,
                   image->functions.count - 1);
  return ranks[0]
         + rank_by_key (all + ranks[0], ranks[1] - ranks[0], sizeof *all,
                        offsetof (struct function, start), address);
}

struct span
image_span_at (const struct image *image, uint64_t address)
{
  struct span span = { 0, NO_ADDRESS, NULL };
  size_t rank = function_rank (image, address);
  if (rank > 0)
    {
      const struct function *before = &image->functions.items[rank - 1];
      if (address < before->end)
        return (struct span){ before->start, before->end, before };
      span.start = before->end;
    }
  if (rank < image->functions.count)
    span.end = image->functions.items[rank].start;

  rank = VECTOR_RANK (&image->sections, start, address);
  if (rank > 0)
    {
      stop_at (&span, address, image->sections.items[rank - 1].start);
      stop_at (&span, address, image->sections.items[rank - 1].end);
    }
  if (rank < image->sections.count)
    stop_at (&span, address, image->sections.items[rank].start);
  return span;
}

void
image_list_spans (const struct image *image, span_list *spans)
{
  VECTOR_FOR_EACH (section, &image->sections)
    for (uint64_t address = section->start; address < section->end;
         address = VECTOR_LAST (spans)->end)
      VECTOR_PUSH (spans, image_span_at (image, address));
}

bool
image_read (const struct image *image, uint64_t offset, void *buffer,
            size_t size)
{
  if (file_read_at (image->fd, offset, buffer, size))
    return true;
  ((struct image *)image)->read_error = errno;
  return false;
}

bool
image_read_code (const struct image *image, uint64_t address, void *buffer,
                 size_t size)
{
  const struct section *section = image_section_at (image, address);
  return section && section->file_offset != NO_ADDRESS
         && size <= section->end - address
         && image_read (image,
                        section->file_offset + (address - section->start),
                        buffer, size);
}

size_t
image_keep_code (struct image *image, size_t padding)
{
  const struct section *all = image->sections.items;
  size_t count = image->sections.count;
  uint64_t total = count ? all[count - 1].end - all->start : 0;
  if (!image->has_code || total > KEPT_CODE_LIMIT)
    return 0;
  image->code = ARENA_NEW (&image->arena, unsigned char *, count);
  for (size_t i = 0; i < count; i++)
    {
      size_t size = all[i].end - all[i].start;
      unsigned char *bytes
          = ARENA_NEW (&image->arena, unsigned char, size + padding);
      if (image_read_code (image, all[i].start, bytes, size))
        image->code[i] = bytes;
    }
  return total;
}

uint64_t
image_hash_code (const struct image *image)
{
  unsigned char piece[64 << 10];
  uint64_t hash = 0;
  VECTOR_FOR_EACH (section, &image->sections)
    for (uint64_t at = section->start;
         at < section->end && section->file_offset != NO_ADDRESS;)
      {
        size_t size = min_u64 (sizeof piece, section->end - at);
        if (!image_read_code (image, at, piece, size))
          return 0;
        hash = hash_bytes (hash, piece, size);
        at += size;
      }
  return hash;
}

bool
image_imports (const struct image *image, const char *name)
{
  size_t length = strlen (name);
  VECTOR_FOR_EACH (import, &image->imports)
    if (strncmp (*import, name, length) == 0
        && ((*import)[length] == '\0' || (*import)[length] == '@'))
      return true;
  return false;
}

const struct function *
image_defines (const struct image *image, const char *name)
{
  VECTOR_FOR_EACH (function, &image->functions)
    if (strcmp (function->name, name) == 0)
      return function;
  return NULL;
}

void
image_list_symbols (const struct image *image, symbol_list *symbols)
{
  CLEANUP (uid_table_deinit) struct uid_table hashes = { 0 };
  VECTOR_FOR_EACH (function, &image->functions)
    {
      uid_table_push (&hashes, STACK_EMPTY, 0,
                      hash_bytes (0, function->name, strlen (function->name)));
      if (hashes.frames.count > symbols->count)
        VECTOR_PUSH (symbols, function->name);
    }
}

/* The clones of an inline C++ function are local symbols in many files, so a
   mangled name must show its linkage: by "L" before a name, or by being in the
   anonymous namespace.  */
static bool
is_static (const struct function *function)
{
  const char *name = function->name;
  if (!function->unit || has_prefix (name, "_R"))
    return false;
  for (const char *at = name; (at = strchr (at, 'L'));)
    if (is_digit (*++at) || has_prefix (at, "__N"))
      return true;
  return !has_prefix (name, "_Z");
}

/* The functions whose names are equal but for clone suffixes.  */
struct namesakes
{
  const char *file; /* Of the first static one.  */
  bool has_other_file, has_global;
};

static void
find_namesakes (struct image *image)
{
  const struct function *all = image->functions.items;
  size_t count = image->functions.count;
  CLEANUP (map_deinit) struct map stems = { 0 };
  AUTO_FREE struct namesakes *groups = XCNEWVEC (struct namesakes, count);
  AUTO_FREE struct namesakes **group_of = XCNEWVEC (struct namesakes *, count);
  for (size_t i = 0; i < count; i++)
    if (is_static (&all[i]))
      {
        const char *name = all[i].name;
        const char *file = image->unit_names.items[all[i].unit - 1];
        struct namesakes *group = group_of[i]
            = &groups[map_insert (&stems, name, name_stem_length (name))
                          ->number];
        group->file = group->file ? group->file : file;
        group->has_other_file |= strcmp (group->file, file) != 0;
      }
  for (size_t i = 0; i < count; i++)
    if (!group_of[i] && !has_prefix (all[i].name, "_Z"))
      {
        const struct map_entry *entry
            = map_find (&stems, all[i].name, name_stem_length (all[i].name));
        if (entry)
          groups[entry->number].has_global = true;
      }

  /* The clones of a global function are local symbols too.  */
  image->needs_file = ARENA_NEW (&image->arena, bool, count);
  for (size_t i = 0; i < count; i++)
    if (group_of[i])
      image->needs_file[i] = group_of[i]->has_global
                                 ? !all[i].name[name_stem_length (all[i].name)]
                                 : group_of[i]->has_other_file;
}

static void
index_blocks (struct image *image)
{
  const struct function *all = image->functions.items;
  size_t count = image->functions.count;
  if (count < 2)
    return;
  while ((all[count - 1].start - all->start) >> image->block_bits >= count)
    image->block_bits++;
  image->block_ranks = ARENA_NEW (&image->arena, uint32_t, count + 1);
  for (size_t block = 0, rank = 0; block <= count; block++)
    {
      while (rank < count
             && (all[rank].start - all->start) >> image->block_bits < block)
        rank++;
      image->block_ranks[block] = (uint32_t)rank;
    }
}

void
image_finish (struct image *image)
{
  index_blocks (image);
  find_namesakes (image);
}

const char *
image_qualifying_file (const struct image *image,
                       const struct function *function)
{
  return image->needs_file
                 && image->needs_file[function - image->functions.items]
             ? image->unit_names.items[function->unit - 1]
             : NULL;
}
