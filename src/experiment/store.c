#include "experiment/store.h"

#include <fcntl.h>

#include "base/hash.h"

enum
{
  PIECE_SIZE = 64 << 10
};

enum question
{
  IS_SOUND,
  HASH
};

struct answer
{
  uint64_t key, value;
};

static hashval_t
hash_answer (const void *answer)
{
  return (hashval_t)((const struct answer *)answer)->key;
}

static int
same_key (const void *a, const void *b)
{
  return ((const struct answer *)a)->key == ((const struct answer *)b)->key;
}

void
store_deinit (struct store *store)
{
  cleanup_close (&store->dir);
  if (store->known)
    htab_delete (store->known);
}

/* Return where the answer about the file with this STATUS is kept.  It is 0 at
   first.  The lock must be held.  */
static uint64_t *
answer_to (struct store *store, enum question question,
           const struct stat *status)
{
  const uint64_t facts[]
      = { status->st_dev, status->st_ino, (uint64_t)status->st_size,
          (uint64_t)status->st_mtime, (uint64_t)status->st_mtim.tv_nsec };
  struct answer fresh = { hash_bytes (question, facts, sizeof facts), 0 };
  if (!store->known)
    store->known = htab_create (1, hash_answer, same_key, free);
  void **slot = htab_find_slot (store->known, &fresh, INSERT);
  if (!*slot)
    *slot = xmemdup (&fresh, sizeof fresh, sizeof fresh);
  return &((struct answer *)*slot)->value;
}

static bool
holds_part (int fd, uint64_t offset, const struct file_part *part, int source)
{
  unsigned char found[PIECE_SIZE], wanted[PIECE_SIZE];
  for (uint64_t done = 0; done < part->size; done += PIECE_SIZE)
    {
      size_t size = min_u64 (PIECE_SIZE, part->size - done);
      if (!file_read_at (fd, offset + done, found, size)
          || (!part->data
              && !file_read_at (source, part->offset + done, wanted, size))
          || memcmp (found, part->data ? part->data + done : wanted, size)
                 != 0)
        return false;
    }
  return true;
}

static bool
holds_parts (int dir, const char *name, const file_part_list *parts,
             int source)
{
  AUTO_CLOSE int fd = openat (dir, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
  uint64_t offset = 0;
  VECTOR_FOR_EACH (part, parts)
    {
      if (!holds_part (fd, offset, part, source))
        return false;
      offset += part->size;
    }
  return true;
}

bool
store_file_equals (struct store *store, int dir, const char *name,
                   const file_part_list *parts, int source)
{
  struct stat status;
  if (fstatat (dir, name, &status, AT_SYMLINK_NOFOLLOW) != 0
      || (uint64_t)status.st_size != file_parts_size (parts))
    return false;
  pthread_mutex_lock (&store->lock);
  uint64_t *answer = answer_to (store, IS_SOUND, &status);
  bool is_sound = *answer || holds_parts (dir, name, parts, source);
  *answer = is_sound;
  pthread_mutex_unlock (&store->lock);
  return is_sound;
}

static uint64_t
hash_content (int dir, const char *name, uint64_t size)
{
  unsigned char piece[PIECE_SIZE];
  AUTO_CLOSE int fd = openat (dir, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
  uint64_t hash = 1;
  for (uint64_t done = 0; done < size; done += PIECE_SIZE)
    {
      size_t part = min_u64 (PIECE_SIZE, size - done);
      if (!file_read_at (fd, done, piece, part))
        return 0;
      hash = hash_bytes (hash, piece, part);
    }
  return hash;
}

uint64_t
store_hash_file (struct store *store, int dir, const char *name)
{
  struct stat status;
  if (fstatat (dir, name, &status, AT_SYMLINK_NOFOLLOW) != 0
      || !S_ISREG (status.st_mode))
    return 0;
  if (status.st_nlink == 1)
    return hash_content (dir, name, (uint64_t)status.st_size);
  pthread_mutex_lock (&store->lock);
  uint64_t *answer = answer_to (store, HASH, &status);
  uint64_t hash
      = *answer ? *answer : hash_content (dir, name, (uint64_t)status.st_size);
  *answer = hash;
  pthread_mutex_unlock (&store->lock);
  return hash;
}
