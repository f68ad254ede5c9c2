#include "experiment/objects.h"

#include <inttypes.h>
#include <limits.h>
#include <zlib.h>

#include "base/sort.h"

enum
{
  UNKNOWN_PC = 0x1000, /* In no object; 0 would mean no PC at all.  */
  FIRST_PC = 0x10000,
  OBJECT_SPACING = 0x1000,

  /* Keeps archived names below the length at which the viewer hashes them.  */
  BASE_NAME_LIMIT = 200
};

/* No viewer finds lines in indexed DWARF.  A stand-in cures that, but holds a
   copy of the code, so it is made only where a copy is wanted.  */
bool
object_is_own_file (const struct object_cache *cache,
                    const struct image *image)
{
  return image->is_elf && image->has_code && !image->symbols_path
         && !image->name_style && !image->stripped
         && !(image->has_indexed_dwarf && cache->archive)
         && (target_is_x86 (&image->target)
             || image->target.machine == EM_AARCH64);
}

/* The viewer takes objects with equal paths for the same build, and compares
   those with equal base names.  It reads no symbols if a path has a "`".  */
static char *
archived_name (const struct load_object *object)
{
  const struct image *image = object->image;
  const char *suffix = object->kinds == KIND_SET (FUNCTION_STUB) ? ".plt"
                       : object->kinds == KIND_SET (FUNCTION_INFERRED)
                           ? ".labels"
                       : object->kinds == UNNAMED_CODE ? ".unnamed"
                                                       : "";
  uint64_t identity
      = image->identity
        ^ crc32_z (0, object->content.data, object->content.size);
  char *name = xasprintf ("/gp-gmon/%016" PRIx64 "/%.*s%s", identity,
                          BASE_NAME_LIMIT, lbasename (image->path), suffix);
  for (char *quote = name; (quote = strchr (quote, '`'));)
    *quote = '\'';
  return name;
}

static struct error *
fill_object (struct object_cache *cache, struct image *image,
             struct load_object *object)
{
  if (object->kinds)
    {
      struct error *err = standin_build (image, object->kinds,
                                         &object->content, &object->places);
      if (err)
        return err;
    }
  else
    VECTOR_APPEND (&object->places, &image->sections);

  AUTO_FREE char *in_place
      = object->kinds || cache->archive ? NULL : realpath (image->path, NULL);
  object->is_archived = !in_place || strchr (in_place, '`');
  object->name
      = object->is_archived ? archived_name (object) : xstrdup (in_place);

  uint64_t end = 0;
  object->first_offset = NO_ADDRESS;
  VECTOR_FOR_EACH (place, &object->places)
    if (place->file_offset != NO_ADDRESS)
      {
        object->first_offset
            = min_u64 (object->first_offset, place->file_offset);
        end = max_u64 (end, place->file_offset + (place->end - place->start));
      }
  object->first_offset = min_u64 (object->first_offset, end);
  object->size = max_u64 (end - object->first_offset, 1);
  return NULL;
}

static void
object_free (struct load_object *object)
{
  free (object->name);
  free (object->places.items);
  bytebuf_deinit (&object->content);
  free (object);
}

static struct error *
find_or_make (struct object_cache *cache, struct image *image, unsigned kinds,
              const struct load_object **found)
{
  VECTOR_FOR_EACH (object, &cache->objects)
    if ((*object)->image == image && (*object)->kinds == kinds)
      {
        *found = *object;
        return NULL;
      }
  struct load_object *object = XCNEW (struct load_object);
  *object = (struct load_object){ .image = image, .kinds = kinds };
  struct error *err = fill_object (cache, image, object);
  if (err)
    object_free (object);
  else
    *found = VECTOR_PUSH (&cache->objects, object);
  return err;
}

void
object_cache_deinit (struct object_cache *cache)
{
  VECTOR_FOR_EACH (object, &cache->objects)
    object_free (*object);
  free (cache->objects.items);
}

void
address_space_deinit (struct address_space *space)
{
  free (space->mappings.items);
}

static const struct mapping *
add_mapping (struct address_space *space, struct image *image, unsigned kinds)
{
  struct mapping mapping = { NULL, FIRST_PC };
  if (space->mappings.count)
    {
      const struct mapping *last = VECTOR_LAST (&space->mappings);
      mapping.first_pc
          = round_up (last->first_pc + last->object->size + 1, OBJECT_SPACING);
    }
  pthread_mutex_lock (&space->cache->lock);
  space->error = find_or_make (space->cache, image, kinds, &mapping.object);
  pthread_mutex_unlock (&space->cache->lock);

  /* The viewer reads a mapping's size as an int.  */
  if (!space->error
      && mapping.object->size > INT_MAX - min_u64 (mapping.first_pc, INT_MAX))
    space->error
        = error_new ("%s: more code than the limit of 2 GiB", image->path);
  if (space->error)
    return NULL;
  VECTOR_PUSH (&space->mappings, mapping);
  return VECTOR_LAST (&space->mappings);
}

/* Return the mapping that names code of this KIND.  Gaps get a stand-in too: a
   PC in one can corrupt the viewer's table of functions, in 2.40 near the end
   of the code, and later next to the last function.  */
static const struct mapping *
mapping_for (struct address_space *space, struct image *image, unsigned kind)
{
  unsigned kinds = !object_is_own_file (space->cache, image)
                       ? ALL_KINDS
                       : kind & ~KIND_SET (FUNCTION_DECLARED);
  VECTOR_FOR_EACH (mapping, &space->mappings)
    if (mapping->object->image == image && mapping->object->kinds == kinds)
      return mapping;
  return space->error ? NULL : add_mapping (space, image, kinds);
}

void
address_space_add_program (struct address_space *space)
{
  if (space->profile->modules.count)
    mapping_for (space, space->profile->modules.items[0],
                 KIND_SET (FUNCTION_DECLARED));
}

static uint64_t
pc_for (struct address_space *space, uint32_t module, uint64_t address,
        bool step_inside)
{
  if (module == NO_MODULE)
    return UNKNOWN_PC;
  struct image *image = space->profile->modules.items[module];
  struct span span = image_span_at (image, address);
  const struct mapping *mapping
      = image_section_at (image, address)
            ? mapping_for (space, image, span_kind (&span))
            : NULL;
  size_t rank
      = mapping ? VECTOR_RANK (&mapping->object->places, start, address) : 0;
  const struct section *place
      = rank ? &mapping->object->places.items[rank - 1] : NULL;
  if (!place || address >= place->end || place->file_offset == NO_ADDRESS)
    return UNKNOWN_PC;
  if (step_inside && address != span.start && address + 1 < span.end)
    address++;
  return mapping->first_pc
         + (place->file_offset - mapping->object->first_offset)
         + (address - place->start);
}

uint64_t
address_space_leaf (struct address_space *space, uint32_t module,
                    uint64_t address)
{
  return pc_for (space, module, address, false);
}

/* A call's second byte is in the call whether or not the viewer steps back. */
uint64_t
address_space_caller (struct address_space *space, const struct frame *frame)
{
  return pc_for (space, frame->module, frame->address,
                 space->dialect->steps_back);
}
