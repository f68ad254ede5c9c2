/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "model/name_image.h"

#include "base/file.h"
#include "base/hash.h"

void
name_image_deinit (struct name_image *names)
{
  image_deinit (&names->image);
  map_deinit (&names->functions);
}

void
name_image_add_source (struct name_image *names, const char *title,
                       const struct stat *source)
{
  struct image *image = &names->image;
  if (!image->path)
    {
      image_init (image, title);
      image->status = *source;
      image->status.st_mode |= S_IRUSR | S_IWUSR;
      VECTOR_PUSH (&image->sections,
                   (struct section){ report_address (0), report_address (0),
                                     NO_ADDRESS, 1 });
    }
  /* Nobody may read the names who could not read each source.  */
  file_restrict_readers (&image->status, source);
}

void
name_image_add_program (struct name_image *names, const struct image *program,
                        const char *suffix)
{
  AUTO_FREE char *title = concat (lbasename (program->path), suffix, NULL);
  name_image_add_source (names, title, &program->status);
  image_restrict_readers (program, &names->image.status);
}

uint64_t
name_image_append (struct name_image *names, const char *name, uint64_t size)
{
  struct image *image = &names->image;
  uint64_t start = image->sections.items->end;
  VECTOR_PUSH (&image->functions, (struct function){ start, start + size, name,
                                                     FUNCTION_DECLARED, 0 });
  image->sections.items->end += size;
  image->identity = hash_bytes (image->identity, name, strlen (name) + 1);
  return start;
}

const struct function *
name_image_place (struct name_image *names, const char *key, size_t key_size,
                  uint64_t size)
{
  const struct map_entry *entry
      = map_insert (&names->functions, key, key_size);
  if (entry->number == names->image.functions.count)
    name_image_append (names, entry->key, size);
  return &names->image.functions.items[entry->number];
}
