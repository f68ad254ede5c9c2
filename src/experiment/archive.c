/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "experiment/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <time.h>

#include "base/file.h"
#include "base/hash.h"

enum
{
  HASH_DIGITS = 11,
  DIGIT_BITS = 6,
  CRC_POLYNOMIAL = 0x807
};

static const char hash_alphabet[]
    = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";

char *
archive_name (const char *path)
{
  const char *base = lbasename (path);
  AUTO_FREE char *folder
      = base > path ? xstrndup (path, (size_t)(base - path)) : xstrdup ("./");
  uint64_t crc = 0;
  for (const char *c = folder; *c; c++)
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

struct archived_file
{
  const char *path; /* As the viewer knows it.  */
  const file_part_list *parts;
  uint64_t content;    /* Equal for equal bytes.  */
  struct stat readers; /* Its mode and group.  */

  /* The file from which parts are copied.  */
  const char *source_path;
  int source; /* -1 if there is none.  */
  const struct stat *source_status;
};

/* A copy of a file that has changed must not be shared.  */
static struct error *
write_file (int dir, const char *path, const struct archived_file *file)
{
  struct error *err = file_create_from (dir, path, file->parts, file->source,
                                        &file->readers);
  struct error *changed
      = file->source < 0
            ? NULL
            : file_check_unchanged (file->source, file->source_path,
                                    file->source_status);
  if (changed)
    error_free (err);
  return changed ? changed : err;
}

/* Link NAME in SHARED as PATH in DIR.  A shared copy is dated to a whole
   second, so that a later write shows.  One that has changed, or can have no
   more links, is shared no further.  */
static bool
link_shared (int shared, const char *name, int dir, const char *path,
             const struct archived_file *file)
{
  struct stat status;
  if (fstatat (shared, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
    return false;
  uint64_t size = 0;
  VECTOR_FOR_EACH (part, file->parts)
    size += part->size;
  bool is_whole = (uint64_t)status.st_size == size && !status.st_mtim.tv_nsec;
  if (is_whole && linkat (shared, name, dir, path, 0) == 0)
    return true;
  if (!is_whole || errno == EMLINK)
    unlinkat (shared, name, 0);
  return false;
}

static struct error *
add_file (int dir, const struct archived_file *file, int shared)
{
  if (mkdirat (dir, ARCHIVE_FOLDER, ACCESSPERMS) != 0 && errno != EEXIST)
    return error_errno ("cannot create " ARCHIVE_FOLDER);
  AUTO_FREE char *name = archive_name (file->path);
  AUTO_FREE char *path = concat (ARCHIVE_FOLDER "/", name, NULL);
  if (shared < 0)
    return write_file (dir, path, file);

  /* Only copies with the same readers are shared.  */
  AUTO_FREE char *key
      = xasprintf ("%s.%016" PRIx64 ".%o.%u", name, file->content,
                   file->readers.st_mode & DEFFILEMODE, file->readers.st_gid);
  if (link_shared (shared, key, dir, path, file))
    return NULL;
  struct error *err = write_file (dir, path, file);
  struct timespec dates[] = { { .tv_nsec = UTIME_OMIT }, { time (NULL), 0 } };
  if (err || utimensat (dir, path, dates, 0) != 0
      || linkat (dir, path, shared, key, 0) == 0 || errno != EEXIST)
    return err;

  /* Another thread or process was quicker.  */
  unlinkat (dir, path, 0);
  return link_shared (shared, key, dir, path, file)
             ? NULL
             : write_file (dir, path, file);
}

struct error *
archive_add_object (int dir, const struct mapping *mapping, int shared)
{
  const struct image *image = mapping->image;
  const struct standin *object = mapping->object;
  struct archived_file file = { .path = object->name,
                                .parts = &object->elf.parts,
                                .content = object->content,
                                .readers = image->status,
                                .source_path = image->path,
                                .source = image->is_open ? image->fd : -1,
                                .source_status = &image->status };
  image_restrict_readers (image, &file.readers);
  struct error *err = add_file (dir, &file, shared);
  /* Code is read on demand, so this check covers the whole conversion.  */
  return err ? err : image_check_unchanged (image);
}

struct error *
archive_add_source (int dir, const struct source_file *source, int shared)
{
  const struct stat *status = &source->status;
  struct stat opened;
  AUTO_CLOSE int fd = open (source->file, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (fd < 0 || fstat (fd, &opened) != 0)
    return error_errno ("%s", source->file);
  const uint64_t facts[]
      = { opened.st_ino, (uint64_t)status->st_size, (uint64_t)status->st_mtime,
          (uint64_t)status->st_mtim.tv_nsec };
  struct file_part all = { .size = (uint64_t)status->st_size };
  struct archived_file file = { .path = source->path,
                                .parts = &(file_part_list){ &all, 1, 1 },
                                .content = hash_bytes (0, facts, sizeof facts),
                                .readers = source->readers,
                                .source_path = source->file,
                                .source = fd,
                                .source_status = status };
  return add_file (dir, &file, shared);
}
