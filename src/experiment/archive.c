#include "experiment/archive.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"

enum
{
  HASH_DIGITS = 11,
  DIGIT_BITS = 6,
  CRC_POLYNOMIAL = 0x807
};

static const char hash_alphabet[]
    = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";

/* The name in the archive of the object PATH.  */
static char *
archive_name (const char *path)
{
  const char *base = lbasename (path);
  uint64_t crc = 0;
  for (const char *c = path; c < base; c++)
    {
      crc ^= (uint64_t)(unsigned char)*c << 56;
      for (int bit = 0; bit < 8; bit++)
        crc = crc << 1 ^ (crc >> 63) * CRC_POLYNOMIAL;
    }
  char hash[HASH_DIGITS + 1] = "";
  for (int i = 0; i < HASH_DIGITS; i++, crc >>= DIGIT_BITS)
    hash[i] = hash_alphabet[crc % (1 << DIGIT_BITS)];
  return concat (base, "_", hash, NULL);
}

/* gprofng archives a debug file under its object's name and a suffix.  The
   last digit holds only the 4 bits that are left.  */
bool
archive_is_name (const char *name)
{
  static const char *const suffixes[] = { "", "_debug", "_alt", "_debug_alt" };
  for (size_t i = 0; i < ARRAY_SIZE (suffixes); i++)
    if (has_suffix (name, suffixes[i])
        && strlen (name) > strlen (suffixes[i]) + HASH_DIGITS)
      {
        const char *hash
            = name + strlen (name) - strlen (suffixes[i]) - HASH_DIGITS;
        if (hash[-1] == '_' && strspn (hash, hash_alphabet) >= HASH_DIGITS
            && memchr (hash_alphabet, hash[HASH_DIGITS - 1], 16))
          return true;
      }
  return false;
}

/* A stand-in tells what both of its sources hold.  */
static struct stat
most_private_source (const struct image *image)
{
  struct stat status = image->status;
  if (image->symbols_path)
    {
      status.st_mode &= image->symbols_status.st_mode | S_IRWXU;
      if (status.st_gid != image->symbols_status.st_gid
          && !(status.st_mode & S_IROTH))
        status.st_mode &= S_IRWXU;
    }
  return status;
}

static struct error *
write_object (int dir, const char *path, const struct load_object *object,
              const struct stat *source)
{
  const struct image *image = object->image;
  struct error *err = file_create_from (
      dir, path, object->kinds ? &object->content : NULL, image->fd, source);

  /* Code is read on demand, so this vouches for the whole conversion.  */
  struct error *changed = image_check_unchanged (image);
  if (changed)
    error_free (err);
  return changed ? changed : err;
}

struct error *
archive_add (int dir, const struct load_object *object, int store)
{
  if (!object->is_archived)
    return image_check_unchanged (object->image);
  if (mkdirat (dir, ARCHIVE_FOLDER, ACCESSPERMS) != 0 && errno != EEXIST)
    return error_errno ("cannot create " ARCHIVE_FOLDER);

  struct stat source = most_private_source (object->image);
  AUTO_FREE char *name = archive_name (object->name);
  AUTO_FREE char *path = concat (ARCHIVE_FOLDER "/", name, NULL);
  if (store < 0)
    return write_object (dir, path, object, &source);

  /* Only copies with the same readers are shared.  */
  AUTO_FREE char *stored = xasprintf (
      "%s.%o.%u", name, source.st_mode & DEFFILEMODE, source.st_gid);
  if (linkat (store, stored, dir, path, 0) == 0)
    return image_check_unchanged (object->image);
  if (errno == EMLINK)
    unlinkat (store, stored, 0);
  struct error *err = write_object (dir, path, object, &source);
  if (err || linkat (dir, path, store, stored, 0) == 0 || errno != EEXIST)
    return err;

  /* Another writer was first: use its copy if that can be done.  */
  AUTO_FREE char *shared = concat (path, ".shared", NULL);
  if (linkat (store, stored, dir, shared, 0) == 0
      && renameat (dir, shared, dir, path) != 0)
    return error_errno ("cannot write %s", path);
  return NULL;
}
