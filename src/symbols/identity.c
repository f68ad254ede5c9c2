#include "symbols/identity.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "symbols/object.h"

void
identity_add (struct image *image, const void *bytes, size_t size)
{
  image->identity = XXH3_64bits_withSeed (bytes, size, image->identity);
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
  identity_add (image, &object->size, sizeof object->size);
  identity_add (image, id->data, id->size);
  return NULL;
}
