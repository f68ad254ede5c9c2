/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/staging.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <sys/random.h>
#include <sys/syscall.h>

#include "base/path.h"

enum
{
  OPEN_FOLDER_LIMIT = 4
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

static int
remove_entry (const char *path, const struct stat *status, int type,
              struct FTW *place)
{
  (void)status, (void)type, (void)place;
  return remove (path) == 0 || errno == ENOENT ? 0 : -1;
}

/* mkdtemp and mkstemp would ignore the umask and the folder's default ACL.  */
static char *
temporary_sibling (const char *target)
{
  uint64_t unique;
  if (getrandom (&unique, sizeof unique, 0) < 0)
    unique = (uint64_t)syscall (SYS_gettid);
  return xasprintf ("%.*s" OWN_PREFIX "tmp-%016" PRIx64,
                    (int)(lbasename (target) - target), target, unique);
}

/* Give up the temporary name, and leave what has it.  */
static bool
forget (struct staging *staging)
{
  int cause = errno;
  free (staging->path);
  staging->path = NULL;
  errno = cause;
  return true;
}

struct error *
staging_directory (struct staging *staging, const char *target, int *fd)
{
  staging->path = temporary_sibling (target);
  if (mkdir (staging->path, ACCESSPERMS) != 0)
    forget (staging);
  else if ((*fd = open (staging->path, O_PATH | O_DIRECTORY | O_NOFOLLOW))
           >= 0)
    return NULL;
  return error_errno ("%s: cannot create", target);
}

struct error *
staging_file (struct staging *staging, const char *target, int *fd)
{
  staging->path = temporary_sibling (target);
  *fd = open (staging->path, O_WRONLY | O_CREAT | O_EXCL, DEFFILEMODE);
  if (*fd >= 0)
    return NULL;
  forget (staging);
  return error_errno ("%s: cannot create", target);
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
  free (unused);
  return is_done;
}

bool
staging_exchange (struct staging *staging, const char *target)
{
  if (!tree_flush (staging->path))
    return false;
  if (renameat2 (AT_FDCWD, staging->path, AT_FDCWD, target, RENAME_EXCHANGE)
          != 0
      && !(flags_unsupported () && exchange_by_renames (staging, target)))
    return false;
  /* The exchange has happened, whatever becomes of this.  */
  AUTO_FREE char *folder = path_folder (target);
  flush (folder, O_RDONLY | O_DIRECTORY);
  return true;
}

bool
staging_replace (struct staging *staging, const char *target)
{
  return (access (target, F_OK) != 0 || tree_flush (staging->path))
         && staging_commit_over (staging, target);
}

struct error *
file_replace (const char *path, const struct bytebuf *content,
              const struct stat *readers)
{
  CLEANUP (staging_discard)
  struct staging staging = { temporary_sibling (path) };
  struct error *err
      = file_create_private (AT_FDCWD, staging.path, content, readers);
  if (!err && !staging_replace (&staging, path))
    return error_errno ("%s: cannot create", path);
  return error_wrap (err, "%s", path);
}

bool
staging_discard (struct staging *staging)
{
  bool removed = !staging->path
                 || nftw (staging->path, remove_entry, OPEN_FOLDER_LIMIT,
                          FTW_DEPTH | FTW_PHYS)
                        == 0
                 || errno == ENOENT;
  return forget (staging) && removed;
}
