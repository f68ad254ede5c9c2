/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "convert/export_files.h"

#include <errno.h>
#include <fcntl.h>

#include "base/ascii.h"
#include "base/content.h"
#include "base/file.h"
#include "base/path.h"

enum
{
  MARK_REACH = 1024
};

/* How every version has started each format, and what it wrote soon after.
   Folded stacks have no mark.  */
static const struct
{
  const char *start, *mark;
} signatures[EXPORT_COUNT] = {
  [EXPORT_PPROF] = { "2", "2\003cpu2\013nanoseconds" },
  [EXPORT_HTML]
  = { "<!DOCTYPE html>", "<meta name=\"generator\" content=\"gp-gmon\">" },
  [EXPORT_TEXT] = { TEXT_MARK, TEXT_MARK },
  [EXPORT_CALLGRIND] = { "# callgrind format", CALLGRIND_MARK },
};

static bool
is_standard (const char *name)
{
  return strcmp (name, "-") == 0;
}

/* These names stand for an open file, which may be a regular one.  */
static bool
names_a_descriptor (const char *name)
{
  return has_prefix (name, "/dev/std") || has_prefix (name, "/dev/fd/")
         || has_prefix (name, "/proc/");
}

static const char *
title_of (const struct export_file *file)
{
  return is_standard (file->name) ? "standard output" : file->name;
}

static int
stat_operand (const char *name, int standard_fd, struct stat *status)
{
  return is_standard (name) ? fstat (standard_fd, status)
                            : stat (name, status);
}

static struct error *
check_not_input (const struct export_file *file, const text_list *inputs)
{
  struct stat other;
  VECTOR_FOR_EACH (input, inputs)
    if (stat_operand (*input, STDIN_FILENO, &other) == 0
        && file_is_same (&file->status, &other))
      return error_new ("%s: not written, because it is the input %s",
                        title_of (file), *input);
  return NULL;
}

/* Git or an editor may have changed the line ends of a text.  */
static int
next_char (FILE *stream)
{
  int c = getc_unlocked (stream);
  return c == '\r' ? getc_unlocked (stream) : c;
}

/* Whether each line is a name, a space and a count.  No name starts with a
   digit or "#", as tables of numbers and C headers do.  */
static bool
is_folded (FILE *stream)
{
  bool has_line = false;
  for (int c; (c = next_char (stream)) != EOF;)
    {
      if (c == '\n')
        continue;
      if (c == ' ' || c == '#' || is_digit (c))
        return false;
      bool in_count = false;
      int last = c;
      for (; c >= ' '; last = c, c = next_char (stream))
        in_count = is_digit (c) && (in_count || last == ' ');
      if (!in_count || c != '\n')
        return false;
      has_line = true;
    }
  return has_line;
}

/* STREAM is the open file PATH.  Only pprof's format is compressed.  */
static bool
is_earlier_export (const char *path, FILE *stream, size_t format)
{
  CLEANUP (bytebuf_deinit) struct bytebuf head = { 0 };
  if (format == EXPORT_FOLDED)
    return is_folded (stream);
  if (export_formats[format].is_binary)
    content_peek (path, MARK_REACH, &head);
  else
    for (int c; head.size < MARK_REACH && (c = next_char (stream)) != EOF;)
      bytebuf_uint (&head, (uint64_t)c, 1);
  bytebuf_string (&head, "");
  const char *text = (char *)head.data, *mark = signatures[format].mark;
  return mark
         && has_prefix (text + text_mark_length (text),
                        signatures[format].start)
         && memmem (text, head.size, mark, strlen (mark));
}

/* Leaving out the name, as in "--html *.c", is an easy slip.  */
static struct error *
check_replaceable (const struct export_file *file, size_t format)
{
  struct stat status;
  if (!file->path || stat (file->path, &status) != 0 || status.st_size == 0)
    return NULL;
  FILE *stream = fopen (file->path, "re");
  bool is_ours = stream && is_earlier_export (file->path, stream, format);
  struct error *err = NULL;
  if (!stream || ferror (stream))
    err = error_errno ("%s: cannot replace", file->name);
  else if (!is_ours)
    err = error_new ("%s: not replaced, because it is not an earlier export "
                     "of the same format",
                     file->name);
  if (stream)
    fclose (stream);
  return error_advise (err, "Remove it, or give the export another name",
                       NULL);
}

static struct error *
locate_new (struct export_file *file)
{
  struct stat link;
  if (errno != ENOENT || !*lbasename (file->name))
    return error_errno ("%s", title_of (file));
  /* Another process may have just created a regular file.  */
  if (lstat (file->name, &link) == 0 && S_ISLNK (link.st_mode))
    return error_new ("%s: is a symbolic link to nothing", file->name);
  file->path = path_real_place (file->name);
  return NULL;
}

/* A device or a pipe is written to, never replaced; a link is followed.  */
static struct error *
locate (struct export_file *file, const text_list *inputs)
{
  struct stat output;
  if (stat_operand (file->name, STDOUT_FILENO, &file->status) != 0)
    return locate_new (file);
  if (S_ISDIR (file->status.st_mode))
    return error_new ("%s: is a directory", file->name);
  struct error *err
      = S_ISREG (file->status.st_mode) ? check_not_input (file, inputs) : NULL;
  if (err)
    return err;
  if (fstat (STDOUT_FILENO, &output) == 0
      && file_is_same (&file->status, &output))
    file->name = "-";
  else if (S_ISREG (file->status.st_mode) && !names_a_descriptor (file->name)
           && (access (file->name, W_OK) != 0
               || !(file->path = realpath (file->name, NULL))))
    return error_errno ("%s: cannot replace", file->name);
  return NULL;
}

static const char *
place_of (const struct export_file *file)
{
  return file->path ? file->path : file->name;
}

static bool
is_within (const char *path, const char *experiment)
{
  AUTO_FREE char *place = path_real_place (experiment);
  return has_prefix (path, place) && strchr ("/", path[strlen (place)]);
}

static struct error *
check_place (const struct export_files *exports, size_t index,
             const char *experiment)
{
  const struct export_file *file = &exports->files[index];
  for (const struct export_file *other = exports->files; other < file; other++)
    if (other->name && strcmp (place_of (file), place_of (other)) == 0
        && !S_ISCHR (file->status.st_mode))
      return error_new ("%s: cannot take two exports", title_of (file));
  if (file->path && experiment && is_within (file->path, experiment))
    return error_new ("%s: an export must lie outside the experiment %s",
                      file->name, experiment);
  if (export_formats[index].is_binary && is_standard (file->name)
      && isatty (STDOUT_FILENO))
    return error_advise (
        error_new ("a binary export is not written to a terminal"),
        "Name a file, or redirect standard output", NULL);
  return NULL;
}

struct error *
export_files_init (struct export_files *exports, const char *const *names,
                   const char *experiment, const text_list *inputs)
{
  struct error *err = NULL;
  for (size_t i = 0; !err && i < EXPORT_COUNT; i++)
    if ((exports->files[i].name = names[i])
        && !(err = locate (&exports->files[i], inputs))
        && !(err = check_place (exports, i, experiment)))
      err = check_replaceable (&exports->files[i], i);
  return error_advise (err, "Give the export another name", NULL);
}

bool
export_files_use_stdout (const struct export_files *exports)
{
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    if (exports->files[i].name && is_standard (exports->files[i].name))
      return true;
  return false;
}

void
export_files_deinit (struct export_files *exports)
{
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    {
      staging_discard (&exports->files[i].staging);
      bytebuf_deinit (&exports->files[i].content);
      free (exports->files[i].path);
    }
}

struct error *
export_files_encode (struct export_files *exports, const struct table *table)
{
  struct error *err = NULL;
  for (size_t i = 0; !err && i < EXPORT_COUNT; i++)
    {
      struct export_file *file = &exports->files[i];
      if (export_formats[i].holds_sources && table->profile->sources.count)
        file->readers = &table->profile->source_readers;
      if (file->name)
        err = error_wrap (export_formats[i].write (table, &file->content),
                          "%s", title_of (file));
    }
  return error_advise (err, "Leave out that export", NULL);
}

/* What replaces a file is no more readable than that.  Some file systems keep
   no modes, so a failure is not an error.  */
static void
inherit_access (int fd, const struct stat *old)
{
  bool same_group = fchown (fd, (uid_t)-1, old->st_gid) == 0;
  fchmod (fd, old->st_mode & (same_group ? ACCESSPERMS : S_IRWXU | S_IRWXO));
}

static struct error *
stage (struct export_file *file)
{
  int fd = -1;
  struct error *err = NULL;
  if (!file->path)
    fd = is_standard (file->name) ? dup (STDOUT_FILENO)
                                  : open (file->name, O_WRONLY | O_APPEND);
  else if (!(err = staging_file (&file->staging, file->path, &fd))
           && S_ISREG (file->status.st_mode))
    inherit_access (fd, &file->status);
  if (!err && file->path && file->readers
      && !file_limit_access (fd, file->readers))
    {
      err = error_errno ("%s: cannot keep its source text private",
                         file->name);
      close (fd);
    }
  return err ? err
             : file_write_and_close (fd, title_of (file), &file->content);
}

struct error *
export_files_stage (struct export_files *exports)
{
  /* A file may have appeared during the conversion.  */
  struct error *err = NULL;
  for (size_t i = 0; !err && i < EXPORT_COUNT; i++)
    err = check_replaceable (&exports->files[i], i);
  for (int streams = 0; streams < 2; streams++)
    for (size_t i = 0; !err && i < EXPORT_COUNT; i++)
      if (exports->files[i].name
          && (exports->files[i].path == NULL) == streams)
        err = stage (&exports->files[i]);
  return err;
}

/* An exchange leaves the old file under the temporary name.  */
static bool
commit (struct export_file *file, bool keep_old)
{
  struct stat old;
  if (keep_old && lstat (file->path, &old) == 0)
    return S_ISREG (old.st_mode)
               ? staging_exchange (&file->staging, file->path)
               : staging_commit_over (&file->staging, file->path);
  return (!keep_old || errno == ENOENT)
         && staging_replace (&file->staging, file->path);
}

struct error *
export_files_commit (struct export_files *exports, bool more_follows)
{
  size_t files = 0;
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    files += exports->files[i].path != NULL;
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    {
      struct export_file *file = &exports->files[i];
      if (file->path
          && !(file->is_committed = commit (file, --files || more_follows)))
        return error_errno ("%s: cannot create", file->name);
    }
  return NULL;
}

void
export_files_revert (struct export_files *exports)
{
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    {
      struct export_file *file = &exports->files[i];
      if (file->is_committed && file->staging.path)
        staging_commit_over (&file->staging, file->path);
      else if (file->is_committed)
        unlink (file->path);
    }
}
