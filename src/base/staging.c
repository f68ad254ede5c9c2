#include "base/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <sys/random.h>
#include <sys/stat.h>

enum
{
  OPEN_DIRECTORY_LIMIT = 8
};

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
  AUTO_FREE char *path = temporary_sibling (target);
  if (mkdir (path, ACCESSPERMS) != 0)
    return error_errno ("%s: cannot create", target);
  staging->path = xstrdup (path);
  *fd = open (path, O_PATH | O_DIRECTORY | O_NOFOLLOW);
  return *fd < 0 ? error_errno ("%s: cannot create", target) : NULL;
}

struct error *
staging_file (struct staging *staging, const char *target, int *fd)
{
  AUTO_FREE char *path = temporary_sibling (target);
  *fd = open (path, O_WRONLY | O_CREAT | O_EXCL, DEFFILEMODE);
  if (*fd < 0)
    return error_errno ("%s: cannot create", target);
  staging->path = xstrdup (path);
  return NULL;
}

static bool
forget (struct staging *staging)
{
  free (staging->path);
  staging->path = NULL;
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
staging_commit_new (struct staging *staging, const char *target)
{
  if (renameat2 (AT_FDCWD, staging->path, AT_FDCWD, target, RENAME_NOREPLACE)
      == 0)
    return forget (staging);
  /* A plain rename of a directory replaces only an empty directory.  */
  if (flags_unsupported () && staging_commit_over (staging, target))
    return true;
  if (errno == ENOTEMPTY || errno == ENOTDIR)
    errno = EEXIST;
  return false;
}

bool
staging_exchange (struct staging *staging, const char *target)
{
  if (renameat2 (AT_FDCWD, staging->path, AT_FDCWD, target, RENAME_EXCHANGE)
      == 0)
    return true;
  if (!flags_unsupported ())
    return false;

  AUTO_FREE char *aside = temporary_sibling (target);
  if (rename (target, aside) != 0)
    return false;
  if (!staging_commit_over (staging, target))
    {
      int cause = errno;
      rename (aside, target);
      errno = cause;
      return false;
    }
  staging->path = xstrdup (aside);
  return true;
}

static int
remove_entry (const char *path, const struct stat *status, int type,
              struct FTW *place)
{
  (void)status, (void)type, (void)place;
  return remove (path);
}

bool
staging_discard (struct staging *staging)
{
  bool removed = !staging->path || rmdir (staging->path) == 0
                 || nftw (staging->path, remove_entry, OPEN_DIRECTORY_LIMIT,
                          FTW_DEPTH | FTW_PHYS)
                        == 0;
  return forget (staging) && removed;
}
