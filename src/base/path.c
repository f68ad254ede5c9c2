/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/path.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/bytebuf.h"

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

bool
path_is_inside (const char *path, const char *folder)
{
  return has_prefix (path, folder) && path[strlen (folder)] == '/';
}

bool
folder_has (const char *folder, const char *name)
{
  AUTO_FREE char *path = concat (folder, "/", name, NULL);
  return access (path, F_OK) == 0;
}

static void
take_back_part (struct bytebuf *path, bool follows_links)
{
  if (follows_links)
    {
      bytebuf_string (path, "");
      AUTO_FREE char *real = lrealpath ((char *)path->data);
      path->size = 0;
      bytebuf_text (path, real);
    }
  const unsigned char *slash = memrchr (path->data, '/', path->size);
  path->size = slash ? max_u64 ((size_t)(slash - path->data), 1) : 0;
}

char *
path_normalise (const char *path, enum dot_dot rule)
{
  AUTO_FREE char *parts = xstrdup (path);
  CLEANUP (bytebuf_deinit) struct bytebuf out = { 0 };
  bytebuf_text (&out, *path == '/' ? "/" : "");
  for (char *rest = parts, *part; (part = strsep (&rest, "/"));)
    {
      bool climbs = strcmp (part, "..") == 0;
      if (climbs && rule >= DOT_DOT_BY_NAME)
        {
          if (!out.size)
            return NULL;
          take_back_part (&out, rule == DOT_DOT_ON_DISK);
        }
      else if (*part && strcmp (part, ".") != 0)
        {
          if (out.size && out.data[out.size - 1] != '/')
            bytebuf_text (&out, "/");
          bytebuf_text (&out, climbs && rule == DOT_DOT_MASKED ? "__" : part);
        }
    }
  return out.size ? xmemdup (out.data, out.size, out.size + 1) : NULL;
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
