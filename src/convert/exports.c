#include "convert/exports.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/path.h"
#include "symbols/symbols.h"

static bool
is_standard (const char *name)
{
  return strcmp (name, "-") == 0;
}

static struct error *
check_not_input (const char *name, const struct stat *status,
                 const text_list *inputs)
{
  struct stat other;
  VECTOR_FOR_EACH (input, inputs)
    if ((is_standard (*input) ? fstat (STDIN_FILENO, &other)
                              : stat (*input, &other))
            == 0
        && file_is_same (status, &other))
      return error_new ("%s: not written, because it is the input %s", name,
                        *input);
  return NULL;
}

/* A device or a pipe is written to, never replaced; a link is followed.  */
static struct error *
locate (struct export_file *file, const text_list *inputs)
{
  struct stat status, output;
  if (is_standard (file->name))
    return NULL;
  if (stat (file->name, &status) != 0)
    {
      if (errno != ENOENT)
        return error_errno ("%s", file->name);
      file->path = path_real_place (file->name);
      return NULL;
    }
  if (S_ISDIR (status.st_mode))
    return error_new ("%s: is a directory", file->name);
  if (fstat (STDOUT_FILENO, &output) == 0 && file_is_same (&status, &output))
    file->name = "-";
  else if (S_ISREG (status.st_mode))
    file->path = lrealpath (file->name);
  return S_ISREG (status.st_mode)
             ? check_not_input (file->name, &status, inputs)
             : NULL;
}

static const char *
place_of (const struct export_file *file)
{
  return file->path ? file->path : file->name;
}

struct error *
exports_init (struct exports *exports, const char *const *names,
              const text_list *inputs)
{
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    {
      struct export_file *file = &exports->files[i];
      file->name = names[i];
      struct error *err = file->name ? locate (file, inputs) : NULL;
      if (err)
        return err;
      for (size_t j = 0; file->name && j < i; j++)
        if (names[j]
            && strcmp (place_of (file), place_of (&exports->files[j])) == 0)
          return error_new ("%s: cannot take two exports", file->name);
    }
  return NULL;
}

void
exports_deinit (struct exports *exports)
{
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    {
      staging_discard (&exports->files[i].staging);
      bytebuf_deinit (&exports->files[i].content);
      free (exports->files[i].path);
    }
}

static struct error *
encode (const struct export_format *format, const struct profile *profile,
        struct bytebuf *out)
{
  struct error *err = NULL;
  VECTOR_FOR_EACH (module, &profile->modules)
    if (format->needs_lines && (err = symbols_load_lines (*module)))
      return err;
  return format->write (profile, out);
}

struct error *
exports_encode (struct exports *exports, const struct profile *profile)
{
  struct error *err = NULL;
  for (size_t i = 0; !err && i < EXPORT_COUNT; i++)
    if (exports->files[i].name)
      err = error_wrap (
          encode (&export_formats[i], profile, &exports->files[i].content),
          "%s", exports->files[i].name);
  return err;
}

static struct error *
stage (struct export_file *file)
{
  int fd = -1;
  struct error *err = NULL;
  if (file->path)
    err = staging_file (&file->staging, file->path, &fd);
  else
    fd = is_standard (file->name) ? dup (STDOUT_FILENO)
                                  : open (file->name, O_WRONLY);
  return err ? err
             : file_write_and_close (
                 fd, is_standard (file->name) ? "standard output" : file->name,
                 &file->content);
}

struct error *
exports_stage (struct exports *exports)
{
  struct error *err = NULL;
  for (int streams = 0; streams < 2; streams++)
    for (size_t i = 0; !err && i < EXPORT_COUNT; i++)
      if (exports->files[i].name
          && (exports->files[i].path == NULL) == streams)
        err = stage (&exports->files[i]);
  return err;
}

struct error *
exports_commit (struct exports *exports)
{
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    {
      struct export_file *file = &exports->files[i];
      if (file->path && !staging_commit_over (&file->staging, file->path))
        return error_errno ("%s: cannot create", file->name);
    }
  return NULL;
}
