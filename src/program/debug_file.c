#include "program/debug_file.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <zlib.h>

#include "base/file.h"

#define SYSTEM_FOLDER "/usr/lib/debug"

struct debug_link
{
  char name[NAME_MAX + 1]; /* Empty if there is no link.  */
  uint32_t checksum;
};

static struct error *
read_link (const struct object *program, struct debug_link *link)
{
  CLEANUP (contents_deinit) struct cursor in = { 0 };
  struct error *err = object_read_section (program, ".gnu_debuglink", &in);
  snprintf (link->name, sizeof link->name, "%s",
            lbasename (cursor_string (&in)));
  cursor_seek (&in, round_up (in.offset, 4));
  link->checksum = cursor_u32 (&in);
  return err;
}

static uint64_t
add_to_checksum (uint64_t checksum, const void *bytes, size_t size)
{
  return crc32_z (checksum, bytes, size);
}

static bool
same_layout (const struct image *a, const struct image *b)
{
  if (a->sections.count != b->sections.count)
    return false;
  for (size_t i = 0; i < a->sections.count; i++)
    if (a->sections.items[i].start != b->sections.items[i].start
        || a->sections.items[i].end != b->sections.items[i].end)
      return false;
  return true;
}

/* Set *DIFFERENCE if the best available evidence tells the two builds apart.
 */
static struct error *
compare (const struct object *program, const struct image *image,
         const struct object *debug, const char **difference)
{
  CLEANUP (image_deinit) struct image other = { 0 };
  struct debug_link link;
  uint64_t found = 0;
  struct error *err;
  if ((err = object_describe (debug, &other))
      || (err = read_link (program, &link)))
    return err;
  if (image->build_id && other.build_id)
    {
      if (strcmp (image->build_id, other.build_id) != 0)
        *difference = "the build ids differ";
    }
  else if (!same_layout (image, &other))
    *difference = "their code is at different addresses";
  else if (image->has_code && other.has_code)
    {
      other.fd = debug->fd;
      if (image_hash_code (image) != image_hash_code (&other))
        *difference = "their code differs";
      if ((errno = image->read_error) || (errno = other.read_error))
        err = error_errno ("%s",
                           image->read_error ? program->path : debug->path);
    }
  else if (*link.name
           && !(err
                = object_sum (debug, 0, debug->size, add_to_checksum, &found))
           && found != link.checksum)
    *difference = "the checksum in the debug link differs";
  return err;
}

struct error *
debug_file_open (const struct object *program, const struct image *image,
                 const char *path, struct object *debug)
{
  const char *difference = NULL;
  struct error *err = object_open (debug, path);
  if (err)
    return err;
  if (strcmp (program->bfd_target, debug->bfd_target) != 0
      || program->target.machine != debug->target.machine)
    difference = "they are for different systems";
  else if ((err = compare (program, image, debug, &difference)))
    return err;
  return difference ? error_new ("%s: not from the same build as %s: %s", path,
                                 program->path, difference)
                    : NULL;
}

static void
list_candidates (const struct image *image, const char *link_name,
                 text_list *paths)
{
  AUTO_FREE char *real_path = lrealpath (image->path);
  const char *folder = dirname (real_path);
  if (*link_name)
    {
      text_list_add (paths, "%s/%s", folder, link_name);
      text_list_add (paths, "%s/.debug/%s", folder, link_name);
      text_list_add (paths, SYSTEM_FOLDER "%s/%s", folder, link_name);
    }
  const char *id = image->build_id, *roots[] = { folder, SYSTEM_FOLDER };
  for (size_t i = 0; id && strlen (id) > 2 && i < ARRAY_SIZE (roots); i++)
    text_list_add (paths, "%s/.build-id/%.2s/%s.debug", roots[i], id, id + 2);
}

struct error *
debug_file_find (const struct object *program, const struct image *image,
                 struct object *debug)
{
  struct debug_link link;
  CLEANUP (text_list_deinit) text_list paths = { 0 };
  struct error *err = read_link (program, &link);
  list_candidates (image, link.name, &paths);
  VECTOR_FOR_EACH (path, &paths)
    {
      struct stat status;
      if (stat (*path, &status) != 0
          || file_is_same (&status, &program->status))
        continue;
      error_free (err);
      if (!(err = debug_file_open (program, image, *path, debug)))
        return NULL;
      object_deinit (debug);
      *debug = (struct object){ 0 };
      /* A file that this user may not read is no transient failure.  */
      err->is_from_system &= access (*path, R_OK) == 0;
      if (err->is_from_system)
        return err;
    }
  if (err)
    return error_wrap (err, "its debug file cannot be used");
  return *link.name ? error_new ("its debug file %s was not found", link.name)
                    : NULL;
}
