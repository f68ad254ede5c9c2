#include "symbols/identity.h"

#include "symbols/object.h"

enum
{
  CHUNK_SIZE = 64 << 10
};

static uint64_t
mix (uint64_t hash, uint64_t word)
{
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

void
identity_add (struct image *image, const void *bytes, size_t size)
{
  struct cursor in = { .data = bytes, .size = size };
  uint64_t hash = mix (image->identity, size);
  while (cursor_left (&in) >= 8)
    hash = mix (hash, cursor_u64 (&in));
  while (cursor_left (&in))
    hash = mix (hash, cursor_u8 (&in));
  image->identity = hash;
}

struct error *
identity_add_object (struct image *image, const struct object *object)
{
  const struct bfd_build_id *id = object->bfd->build_id;
  image->identity = mix (image->identity, object->size);
  if (id)
    identity_add (image, id->data, id->size);
  for (uint64_t at = 0; !id && at < object->size; at += CHUNK_SIZE)
    {
      CLEANUP (contents_deinit) struct cursor chunk = { 0 };
      struct error *err
          = object_read (object, at, min_u64 (CHUNK_SIZE, object->size - at),
                         "contents", &chunk);
      if (err)
        return err;
      identity_add (image, chunk.data, chunk.size);
    }
  return NULL;
}
