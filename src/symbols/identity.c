#include "symbols/identity.h"

#include "symbols/object.h"

static uint64_t
mix (uint64_t hash, uint64_t word)
{
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

/* Separate lanes let the processor overlap their multiplications.  */
struct lanes
{
  uint64_t a, b, c, d;
};

static inline void
mix_block (struct lanes *lanes, const void *bytes, size_t size)
{
  struct lanes block = { 0 };
  memcpy (&block, bytes, size);
  *lanes = (struct lanes){ mix (lanes->a, le64toh (block.a)),
                           mix (lanes->b, le64toh (block.b)),
                           mix (lanes->c, le64toh (block.c)),
                           mix (lanes->d, le64toh (block.d)) };
}

void
identity_add (struct image *image, const void *bytes, size_t size)
{
  struct lanes lanes = { .a = mix (image->identity, size) };
  const char *next = bytes;
  for (; size >= sizeof lanes; size -= sizeof lanes, next += sizeof lanes)
    mix_block (&lanes, next, sizeof lanes);
  if (size)
    mix_block (&lanes, next, size);
  image->identity
      = mix (mix (mix (mix (0, lanes.a), lanes.b), lanes.c), lanes.d);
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
