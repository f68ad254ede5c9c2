/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "batch/scan.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>

#include "base/content.h"
#include "base/path.h"
#include "base/sort.h"
#include "base/staging.h"
#include "base/stream.h"
#include "experiment/experiment.h"
#include "input/input.h"
#include "program/symbols.h"

#define NOT_REGULAR "a batch reads only regular files and folders"

void
scan_deinit (struct scan *scan)
{
  free (scan->profiles.items);
  free (scan->programs.items);
  free (scan->containers.items);
  free (scan->failures.items);
  arena_deinit (&scan->arena);
}

static void
release_error (void *err)
{
  error_free (err);
}

void
scan_add_failure (struct scan *scan, const char *path, struct error *err)
{
  VECTOR_PUSH (
      &scan->failures,
      (struct scan_failure){ arena_keep (&scan->arena, xstrdup (path)),
                             arena_own (&scan->arena, err, release_error) });
}

static bool
add_unreadable (struct scan *scan, const char *path)
{
  bool is_transient = errno != EACCES && errno != ENOENT && errno != ELOOP;
  struct error *err = error_errno ("%s", path);
  struct stat status;
  if (err->code == ENOENT && lstat (path, &status) == 0)
    error_append (err, ": it is a symbolic link to nothing");
  scan_add_failure (scan, path, err);
  if (is_transient)
    scan->transient = err;
  return true;
}

/* A file that was damaged before its signature has only its name left.  */
#define COMPRESSED ".@(gz|xz|bz2|zst|lz4|lz|lzma|Z)"
#define PROFILE_NAMES "@(gmon.out|gmon.sum|*.gmon)*([-._0-9])?(" COMPRESSED ")"
#define CONTAINER_NAMES "*.@(tar?(" COMPRESSED ")|tgz|txz|tbz2|zip|7z|rar)"

/* Hidden files do not match: macOS keeps attributes in "._NAME".  */
static bool
has_name_like (const char *path, const char *pattern)
{
  return fnmatch (pattern, lbasename (path), FNM_EXTMATCH | FNM_PERIOD) == 0;
}

bool
scan_expects (const char *name)
{
  return has_name_like (name, PROFILE_NAMES)
         || has_name_like (name, CONTAINER_NAMES);
}

/* What a crash or a full disk leaves of a file.  */
static bool
is_blank_profile (const char *name, const struct bytebuf *head)
{
  return has_prefix (lbasename (name), "gmon.out")
         && (head->size == 0
             || (head->data[0] == 0
                 && memcmp (head->data, head->data + 1, head->size - 1) == 0));
}

bool
scan_may_list (const char *name, const struct bytebuf *head,
               bool want_profiles)
{
  if (symbols_may_be_in (head) || stream_is_compressed (head)
      || stream_is_container (head))
    return true;
  return want_profiles
         && (input_has_signature (head) || is_blank_profile (name, head)
             || scan_expects (name));
}

static found_list *
list_for (struct scan *scan, const struct found_file *found,
          const struct bytebuf *head)
{
  if (symbols_may_be_in (head))
    return &scan->programs;
  if (stream_is_container (head) || has_name_like (found->path, "*.@(7z|rar)"))
    return &scan->containers;
  if (!found->want_profiles)
    return NULL;
  if (found->is_report || has_name_like (found->path, PROFILE_NAMES)
      || is_blank_profile (found->path, head)
      || (input_has_signature (head)
          && input_confirms_signature (found->file, head)))
    return &scan->profiles;
  return has_name_like (found->path, CONTAINER_NAMES) ? &scan->containers
                                                      : NULL;
}

/* A report may start far into a text.  On failure errno says why.  */
static bool
read_head (const char *file, bool want_profiles, struct bytebuf *head)
{
  if (!content_peek (file, SCAN_HEAD_SIZE, head))
    return false;
  if (!want_profiles || head->size < SCAN_HEAD_SIZE
      || !report_may_follow (head->data, head->size)
      || report_is_in (head->data, head->size))
    return true;
  head->size = 0;
  return content_peek (file, REPORT_REACH, head);
}

bool
scan_file (struct scan *scan, const char *path, const char *file,
           bool want_profiles)
{
  CLEANUP (bytebuf_deinit) struct bytebuf head = { 0 };
  struct found_file found = { path, file, .want_profiles = want_profiles };
  bool is_expected = want_profiles && scan_expects (path);
  if (stat (file, &found.status) != 0)
    {
      bool leads_nowhere = errno == ENOENT || errno == ELOOP
                           || errno == ENOTDIR
                           || (errno == EACCES && !want_profiles);
      return (is_expected || !leads_nowhere) && add_unreadable (scan, path);
    }
  if (!S_ISREG (found.status.st_mode))
    {
      is_expected &= !S_ISDIR (found.status.st_mode);
      if (is_expected)
        scan_add_failure (scan, path, error_new ("%s: " NOT_REGULAR, path));
      return is_expected;
    }
  /* A folder such as /usr has private data that is no program.  */
  if (!read_head (file, want_profiles, &head))
    return (want_profiles || errno != EACCES || found.status.st_mode & S_IXUSR)
           && add_unreadable (scan, path);

  found.is_report = want_profiles && report_may_follow (head.data, head.size)
                    && report_is_in (head.data, head.size);
  found_list *list = list_for (scan, &found, &head);
  if (!list)
    return false;
  found.path = arena_keep (&scan->arena, xstrdup (path));
  found.file = arena_keep (&scan->arena, xstrdup (file));
  VECTOR_PUSH (list, found);
  return true;
}

/* Experiments hold copies of programs, and stand-ins that look like some.  */
static bool
is_output (const FTSENT *folder)
{
  if (has_prefix (folder->fts_name, OWN_PREFIX))
    return true;
  return has_suffix (folder->fts_name, EXPERIMENT_SUFFIX)
         && (folder_has (folder->fts_path, LOG_FILE)
             || folder_has (folder->fts_path, ORIGIN_FILE));
}

/* A folder of programs may be as large as /usr, which has thousands of
   compressed pages and Java libraries.  Those are not unpacked.  */
static void
scan_for_program (struct scan *scan, const char *path)
{
  bool is_named = has_name_like (path, CONTAINER_NAMES);
  size_t known = scan->containers.count;
  if (is_named || !has_name_like (path, "*" COMPRESSED))
    scan_file (scan, path, path, false);
  if (scan->containers.count == known)
    return;
  VECTOR_LAST (&scan->containers)->is_optional = true;
  if (!is_named)
    scan->containers.count--;
}

static void
scan_folder (struct scan *scan, const struct context *context, char *folder,
             bool want_profiles)
{
  FTS *walk = fts_open ((char *[]){ folder, NULL },
                        FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
  for (FTSENT *entry;
       walk && !*context->cancel && (errno = 0, entry = fts_read (walk));)
    {
      int kind = entry->fts_info;
      errno = entry->fts_errno;
      if (kind == FTS_DNR || kind == FTS_ERR)
        add_unreadable (scan, entry->fts_path);
      else if (kind == FTS_D && entry->fts_level > 0 && is_output (entry))
        fts_set (walk, entry, FTS_SKIP);
      else if (kind != FTS_D && kind != FTS_DP && want_profiles)
        scan_file (scan, entry->fts_path, entry->fts_path, true);
      else if (kind != FTS_D && kind != FTS_DP)
        scan_for_program (scan, entry->fts_path);
    }
  if (errno && !*context->cancel)
    add_unreadable (scan, folder);
  if (walk)
    fts_close (walk);
}

void
scan_path (struct scan *scan, const struct context *context, const char *path,
           enum scan_role role)
{
  bool want_profiles = role != SCAN_FOR_PROGRAMS;
  struct stat status;
  if (stat (path, &status) != 0)
    {
      add_unreadable (scan, path);
      return;
    }
  AUTO_FREE char *real
      = S_ISDIR (status.st_mode) ? lrealpath (path) : path_real_place (path);
  if (S_ISDIR (status.st_mode))
    scan_folder (scan, context, real, want_profiles);
  else if (!scan_file (scan, real, real, want_profiles)
           && role == SCAN_OPERAND)
    scan_add_failure (
        scan, path,
        error_new ("%s: %s", path,
                   S_ISREG (status.st_mode)
                       ? "not a profile, a program, or a tar or zip file"
                       : NOT_REGULAR));
}

/* Of two entries for one file, the one that wants profiles comes first.  */
static int
compare_files (const void *left, const void *right)
{
  const struct found_file *a = left, *b = right;
  int order = strcmp (a->path, b->path);
  return order ? order : b->want_profiles - a->want_profiles;
}

static void
sort_unique (found_list *list)
{
  size_t kept = 0;
  VECTOR_QSORT (list, compare_files);
  VECTOR_FOR_EACH (found, list)
    if (!kept || strcmp (found->path, list->items[kept - 1].path) != 0)
      list->items[kept++] = *found;
  list->count = kept;
}

void
scan_finish (struct scan *scan)
{
  sort_unique (&scan->profiles);
  sort_unique (&scan->programs);
  sort_unique (&scan->containers);
}
