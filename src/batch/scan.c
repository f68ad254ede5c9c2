#include "batch/scan.h"

#include <errno.h>
#include <fts.h>

#include "base/file.h"
#include "base/path.h"
#include "base/staging.h"
#include "experiment/experiment.h"
#include "experiment/log_xml.h"
#include "symbols/symbols.h"

void
scan_deinit (struct scan *scan)
{
  text_list_deinit (&scan->profiles);
  text_list_deinit (&scan->programs);
  VECTOR_FOR_EACH (each, &scan->unreadable)
    {
      free (each->path);
      error_free (each->error);
    }
  free (scan->unreadable.items);
}

static void
add_unreadable (struct scan *scan, const char *path)
{
  struct error *err = error_errno ("%s", path);
  VECTOR_PUSH (&scan->unreadable, (struct unreadable){ xstrdup (path), err });
}

/* A profile that was cut before its signature has only its name left.  */
static bool
is_cut_profile (const char *path, const struct stat *status)
{
  return status->st_size < 8
         && (has_prefix (lbasename (path), "gmon.out")
             || has_suffix (path, ".gmon"));
}

static void
scan_file (struct scan *scan, const char *path, bool want_profiles)
{
  struct stat status;
  bool exists = stat (path, &status) == 0;
  if (exists ? !S_ISREG (status.st_mode) : errno == ENOENT || errno == ELOOP)
    return;
  if (want_profiles && exists
      && (is_cut_profile (path, &status) || input_is_profile (path)))
    text_list_add (&scan->profiles, "%s", path);
  else if (want_profiles && errno)
    add_unreadable (scan, path);
  else if (symbols_is_program (path))
    text_list_add (&scan->programs, "%s", path);
}

/* Experiments hold copies of programs, and stand-ins that look like some.  */
static bool
is_output (const FTSENT *folder)
{
  if (has_prefix (folder->fts_name, OWN_PREFIX))
    return true;
  AUTO_FREE char *log = concat (folder->fts_path, "/" LOG_FILE, NULL);
  return has_suffix (folder->fts_name, EXPERIMENT_SUFFIX)
         && access (log, F_OK) == 0;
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
      else if (kind != FTS_D && kind != FTS_DP)
        scan_file (scan, entry->fts_path, want_profiles);
    }
  if (errno && !*context->cancel)
    add_unreadable (scan, folder);
  if (walk)
    fts_close (walk);
}

void
scan_path (struct scan *scan, const struct context *context, const char *path,
           bool want_profiles)
{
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
  else
    scan_file (scan, real, want_profiles);
}

struct error *
scan_list (struct scan *scan, const struct context *context, const char *list)
{
  CLEANUP (bytebuf_deinit) struct bytebuf content = { 0 };
  struct stat status;
  struct error *err = file_read (list, &content, &status);
  if (err)
    return err;
  const char *ends = memchr (content.data, '\0', content.size) ? "" : "\r\n";
  bytebuf_string (&content, "");

  char *path = (char *)content.data, *end = path + content.size;
  path += text_mark_length (path);
  for (size_t length; path < end && !*context->cancel; path += length + 1)
    {
      length = strcspn (path, ends);
      path[length] = '\0';
      if (path[strspn (path, " \t")])
        scan_path (scan, context, path, true);
    }
  return NULL;
}

void
scan_finish (struct scan *scan)
{
  text_list_sort_unique (&scan->profiles);
  text_list_sort_unique (&scan->programs);
}
