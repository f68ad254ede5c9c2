/* An image's identity: a hash of all that it was loaded from.  */

#ifndef GP_GMON_SYMBOLS_IDENTITY_H
#define GP_GMON_SYMBOLS_IDENTITY_H

#include "model/image.h"

struct object;

void identity_add (struct image *image, const void *bytes, size_t size);

/* Add OBJECT's size and build id or, if it has none, all its bytes.  */
struct error *identity_add_object (struct image *image,
                                   const struct object *object);

#endif
