#include "base/path.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/util.h"

char *
path_folder (const char *path)
{
  size_t length = (size_t)(lbasename (path) - path);
  return length ? xstrndup (path, max_u64 (length - 1, 1)) : xstrdup (".");
}

char *
path_real_place (const char *path)
{
  AUTO_FREE char *folder = path_folder (path);
  AUTO_FREE char *real = lrealpath (folder);
  return concat (real, has_suffix (real, "/") ? "" : "/", lbasename (path),
                 NULL);
}

void
path_simplify (char *path)
{
  char *out = path;
  for (const char *in = path; *in;)
    {
      bool starts_name = out == path || out[-1] == '/';
      if (starts_name && in[0] == '.' && in[1] == '/')
        in += 2;
      else if (starts_name && in[0] == '/' && in != path)
        in++;
      else
        *out++ = *in++;
    }
  *out = '\0';
}

static bool
make_folder (const char *path)
{
  return mkdir (path, ACCESSPERMS) == 0 || errno == EEXIST;
}

bool
path_make_folders (const char *path)
{
  if (make_folder (path))
    return true;
  for (const char *slash = path; *slash && (slash = strchr (slash + 1, '/'));)
    {
      AUTO_FREE char *above = xstrndup (path, (size_t)(slash - path));
      if (!make_folder (above))
        return false;
    }
  return make_folder (path);
}
