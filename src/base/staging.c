#include "base/staging.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/path.h"

/* Every temporary name that is in use, for the case that memory runs out.  */
static struct staging *in_use;
static pthread_mutex_t in_use_lock = PTHREAD_MUTEX_INITIALIZER;

enum
{
  REMOVAL_ATTEMPTS = 100,
  OPEN_FOLDER_LIMIT = 4,
  LISTING_SIZE = 4096,
  FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW
};

/* Some file systems cannot flush a folder, and a folder may be unreadable.  */
static bool
flush (const char *path, int flags)
{
  AUTO_CLOSE int fd = open (path, flags);
  return fd < 0 ? errno == EACCES : fsync (fd) == 0 || errno == EINVAL;
}

static int
flush_entry (const char *path, const struct stat *status, int type,
             struct FTW *place)
{
  (void)status, (void)type, (void)place;
  return flush (path, O_RDONLY | O_NOFOLLOW) ? 0 : -1;
}

/* Put the file or folder PATH, and all under it, on the disk.  */
static bool
tree_flush (const char *path)
{
  return nftw (path, flush_entry, OPEN_FOLDER_LIMIT, FTW_DEPTH | FTW_PHYS)
         == 0;
}

static bool
tree_flush_parent (const char *path)
{
  AUTO_FREE char *folder = path_folder (path);
  return flush (folder, O_RDONLY | O_DIRECTORY);
}

static bool
remove_entry (int folder, const char *name)
{
  return unlinkat (folder, name, 0) == 0 || errno == ENOENT
         || (errno == EISDIR && unlinkat (folder, name, AT_REMOVEDIR) == 0);
}

/* Empty FOLDER, until an entry is met that is not empty itself.  That is then
   opened as *INNER.  */
static bool
remove_entries (int folder, int *inner)
{
  _Alignas(struct dirent64) char listing[LISTING_SIZE];
  ssize_t size;
  *inner = -1;
  while ((size = getdents64 (folder, listing, sizeof listing)) > 0)
    for (const char *at = listing; at < listing + size;)
      {
        const struct dirent64 *entry = (const struct dirent64 *)at;
        const char *name = at + offsetof (struct dirent64, d_name);
        at += entry->d_reclen;
        if (strcmp (name, ".") != 0 && strcmp (name, "..") != 0
            && !remove_entry (folder, name))
          return errno == ENOTEMPTY
                 && (*inner = openat (folder, name, FOLDER_FLAGS)) >= 0;
      }
  return size == 0;
}

/* This follows no links and allocates nothing, so it still works when memory
   has run out.  */
static bool
tree_remove (const char *path)
{
  if (remove_entry (AT_FDCWD, path))
    return true;
  AUTO_CLOSE int folder = errno == ENOTEMPTY ? open (path, FOLDER_FLAGS) : -1;
  for (size_t depth = 1; depth;)
    {
      int next;
      if (folder < 0 || !remove_entries (folder, &next))
        return false;
      if (next >= 0)
        depth++;
      else if (--depth)
        next = openat (folder, "..", FOLDER_FLAGS);
      close (folder);
      folder = next;
    }
  return rmdir (path) == 0;
}

/* The lock is kept, so other threads can start nothing new.  They may still be
   adding files to what is being removed.  */
static void
discard_all (void)
{
  static _Thread_local bool has_run;
  if (has_run)
    return;
  has_run = true;
  pthread_mutex_lock (&in_use_lock);
  for (const struct staging *each = in_use; each; each = each->next)
    for (int i = 0; i < REMOVAL_ATTEMPTS && !tree_remove (each->path); i++)
      continue;
}

/* Another thread may be inside exit already, waiting for the lock.  Newer C
   libraries would then keep this one out for ever.  */
static void
discard_all_and_end (void)
{
  discard_all ();
  fflush (stdout);
  _exit (EXIT_FAILURE);
}

/* exit runs a handler for one thread only, and a second would end the process
   before that is done.  libiberty's handlers run first, for every thread.  */
void
staging_discard_at_exit (void)
{
  atexit (discard_all);
  xatexit (discard_all_and_end);
}

/* Take over PATH, which has been created under the lock if IS_CREATED.  */
static bool
enlist_and_unlock (struct staging *staging, char *path, bool is_created)
{
  int cause = errno;
  if (is_created)
    {
      *staging = (struct staging){ path, in_use };
      in_use = staging;
    }
  else
    free (path);
  pthread_mutex_unlock (&in_use_lock);
  errno = cause;
  return is_created;
}

/* mkdtemp and mkstemp would ignore the umask and the folder's default ACL.  */
static char *
temporary_sibling (const char *target)
{
  uint64_t unique;
  if (getrandom (&unique, sizeof unique, 0) < 0)
    unique = (uint64_t)gettid ();
  return xasprintf ("%.*s" OWN_PREFIX "tmp-%016" PRIx64,
                    (int)(lbasename (target) - target), target, unique);
}

struct error *
staging_directory (struct staging *staging, const char *target, int *fd)
{
  char *path = temporary_sibling (target);
  pthread_mutex_lock (&in_use_lock);
  bool is_open
      = enlist_and_unlock (staging, path, mkdir (path, ACCESSPERMS) == 0)
        && (*fd = open (path, O_PATH | O_DIRECTORY | O_NOFOLLOW)) >= 0;
  return is_open ? NULL : error_errno ("%s: cannot create", target);
}

struct error *
staging_file (struct staging *staging, const char *target, int *fd)
{
  char *path = temporary_sibling (target);
  pthread_mutex_lock (&in_use_lock);
  *fd = open (path, O_WRONLY | O_CREAT | O_EXCL, DEFFILEMODE);
  return enlist_and_unlock (staging, path, *fd >= 0)
             ? NULL
             : error_errno ("%s: cannot create", target);
}

static bool
forget (struct staging *staging)
{
  int cause = errno;
  pthread_mutex_lock (&in_use_lock);
  for (struct staging **link = &in_use; *link; link = &(*link)->next)
    if (*link == staging)
      {
        *link = staging->next;
        break;
      }
  pthread_mutex_unlock (&in_use_lock);
  free (staging->path);
  staging->path = NULL;
  errno = cause;
  return true;
}

bool
staging_commit_over (struct staging *staging, const char *target)
{
  return rename (staging->path, target) == 0 && forget (staging);
}

/* NFS and Lustre, where archives live, do not take renameat2's flags.  */
static bool
flags_unsupported (void)
{
  return errno == EINVAL || errno == ENOSYS;
}

bool
folder_rename_new (const char *path, const char *target)
{
  /* A plain rename of a directory replaces only an empty directory.  */
  if (renameat2 (AT_FDCWD, path, AT_FDCWD, target, RENAME_NOREPLACE) == 0
      || (flags_unsupported () && rename (path, target) == 0))
    return true;
  if (errno == ENOTEMPTY || errno == ENOTDIR)
    errno = EEXIST;
  return false;
}

bool
staging_commit_new (struct staging *staging, const char *target)
{
  return folder_rename_new (staging->path, target) && forget (staging);
}

static bool
exchange_by_renames (struct staging *staging, const char *target)
{
  char *aside = temporary_sibling (target);
  pthread_mutex_lock (&in_use_lock);
  bool is_done = rename (target, aside) == 0;
  if (is_done && !(is_done = rename (staging->path, target) == 0))
    {
      int cause = errno;
      rename (aside, target);
      errno = cause;
    }
  char *unused = is_done ? staging->path : aside;
  if (is_done)
    staging->path = aside;
  pthread_mutex_unlock (&in_use_lock);
  free (unused);
  return is_done;
}

/* overlayfs cannot rename a folder of a lower layer, so that has to go first.
   From then on the new one is all there is, and it stays even if this fails.
 */
static bool
remove_and_rename (struct staging *staging, const char *target)
{
  if (tree_remove (target) && staging_commit_over (staging, target))
    return true;
  forget (staging);
  return false;
}

bool
staging_exchange (struct staging *staging, const char *target)
{
  if (!tree_flush (staging->path))
    return false;
  if (renameat2 (AT_FDCWD, staging->path, AT_FDCWD, target, RENAME_EXCHANGE)
          != 0
      && !(flags_unsupported () && exchange_by_renames (staging, target)))
    return errno == EXDEV && remove_and_rename (staging, target);
  /* The exchange has happened, whatever becomes of this.  */
  tree_flush_parent (target);
  return true;
}

bool
staging_replace (struct staging *staging, const char *target)
{
  return (access (target, F_OK) != 0 || tree_flush (staging->path))
         && staging_commit_over (staging, target);
}

bool
staging_discard (struct staging *staging)
{
  bool removed = !staging->path || tree_remove (staging->path);
  return (!staging->path || forget (staging)) && removed;
}
