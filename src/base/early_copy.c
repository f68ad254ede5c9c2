#include "base/early_copy.h"

#include <fcntl.h>
#include <sched.h>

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

/* Left to itself, the scheduler queues a new thread behind its creator for
   longer than a conversion takes.  */
static bool
start_elsewhere (struct early_copy *copy)
{
  cpu_set_t cores;
  pthread_attr_t attributes;
  if (sched_getaffinity (0, sizeof cores, &cores) != 0
      || pthread_attr_init (&attributes) != 0)
    return false;
  CPU_CLR ((size_t)sched_getcpu (), &cores);
  bool started
      = pthread_attr_setaffinity_np (&attributes, sizeof cores, &cores) == 0
        && pthread_create (&copy->thread, &attributes, run, copy) == 0;
  pthread_attr_destroy (&attributes);
  return started;
}

/* The other cores may be busy, and this one is about to be free.  */
static void
finish (struct early_copy *copy)
{
  cpu_set_t cores;
  if (sched_getaffinity (0, sizeof cores, &cores) == 0)
    pthread_setaffinity_np (copy->thread, sizeof cores, &cores);
  pthread_join (copy->thread, NULL);
  copy->is_running = false;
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
  copy->is_running = copy->fd >= 0 && start_elsewhere (copy);
  if (!copy->is_running)
    cleanup_close (&copy->fd);
}

void
early_copy_deinit (struct early_copy *copy)
{
  if (!copy->is_running)
    return;
  finish (copy);
  close (copy->fd);
}

bool
early_copy_claim (struct early_copy *copy, int source, int dir,
                  const char *name)
{
  if (!copy->is_running || copy->source != source)
    return false;
  finish (copy);
  AUTO_FREE char *path = xasprintf ("/proc/self/fd/%d", copy->fd);
  bool named = copy->is_whole
               && linkat (AT_FDCWD, path, dir, name, AT_SYMLINK_FOLLOW) == 0;
  if (close (copy->fd) == 0)
    return named;
  unlinkat (dir, name, 0);
  return false;
}
