#include "symbols/identity.h"

#include "symbols/object.h"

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

static void
add_piece (void *image, const void *bytes, size_t size)
{
  identity_add (image, bytes, size);
}

struct error *
identity_add_object (struct image *image, const struct object *object)
{
  const struct bfd_build_id *id = object->bfd->build_id;
  if (!id)
    return object_scan (object, 0, object->size, add_piece, image);
  image->identity = mix (image->identity, object->size);
  identity_add (image, id->data, id->size);
  return NULL;
}
