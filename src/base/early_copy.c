#include "base/early_copy.h"

#include <fcntl.h>

#include "base/file.h"

enum
{
  WORTHWHILE_SIZE = 1 << 20
};

static void *
run (void *argument)
{
  struct early_copy *copy = argument;
  copy->is_whole
      = file_fill_from (copy->fd, NULL, copy->source, copy->original);
  return NULL;
}

void
early_copy_start (struct early_copy *copy, const char *folder, int source,
                  const struct stat *original)
{
  if (original->st_size < WORTHWHILE_SIZE)
    return;
  *copy = (struct early_copy){ .source = source, .original = original };
  copy->fd
      = open (folder, O_WRONLY | O_TMPFILE, original->st_mode & DEFFILEMODE);
  copy->is_running
      = copy->fd >= 0 && pthread_create (&copy->thread, NULL, run, copy) == 0;
  if (!copy->is_running)
    cleanup_close (&copy->fd);
}

void
early_copy_deinit (struct early_copy *copy)
{
  if (!copy->is_running)
    return;
  pthread_join (copy->thread, NULL);
  close (copy->fd);
}

bool
early_copy_claim (struct early_copy *copy, int source, int dir,
                  const char *name)
{
  if (!copy->is_running || copy->source != source)
    return false;
  pthread_join (copy->thread, NULL);
  copy->is_running = false;
  AUTO_FREE char *path = xasprintf ("/proc/self/fd/%d", copy->fd);
  bool named = copy->is_whole
               && linkat (AT_FDCWD, path, dir, name, AT_SYMLINK_FOLLOW) == 0;
  if (close (copy->fd) == 0)
    return named;
  unlinkat (dir, name, 0);
  return false;
}
