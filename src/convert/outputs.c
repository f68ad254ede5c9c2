/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "convert/outputs.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <inttypes.h>

#include "base/ascii.h"
#include "base/file.h"
#include "base/path.h"
#include "report/export/export.h"

enum
{
  NUMBER_DIGITS_LIMIT = 18
};

/* For STEM.N.er, return where N starts in the base name; otherwise NULL.  */
static const char *
number_in (const char *path)
{
  if (!has_suffix (path, EXPERIMENT_SUFFIX))
    return NULL;
  const char *base = lbasename (path),
             *end = path + strlen (path) - strlen (EXPERIMENT_SUFFIX),
             *start = end;
  while (start > base && is_digit (start[-1]))
    start--;
  return start < end && end - start <= NUMBER_DIGITS_LIMIT && start > base
                 && start[-1] == '.'
             ? start
             : NULL;
}

/* Number the path after the highest of its kind, and at least LEAST.  */
static struct error *
renumber (struct destination *destination, uint64_t least)
{
  char *path = destination->path;
  const char *base = lbasename (path), *number = number_in (path);
  AUTO_FREE char *folder = path_folder (path);
  DIR *listing = opendir (folder);
  if (!listing)
    return error_errno ("%s: cannot list", folder);
  for (const struct dirent *entry; (entry = readdir (listing));)
    {
      const char *other = number_in (entry->d_name);
      if (other && other - entry->d_name == number - base
          && strncmp (entry->d_name, base, (size_t)(number - base)) == 0)
        least = max_u64 (least, strtoull (other, NULL, 10) + 1);
    }
  closedir (listing);
  destination->path = xasprintf ("%.*s%" PRIu64 EXPERIMENT_SUFFIX,
                                 (int)(number - path), path, least);
  free (path);
  return NULL;
}

static struct error *
taken (const char *path)
{
  return error_advise (error_new ("%s: already exists", path),
                       "Use -O to replace it", NULL);
}

static struct error *
not_an_experiment (const char *path)
{
  return error_advise (
      error_new ("%s: not replaced, because it is not an experiment", path),
      "Choose another name", NULL);
}

/* What gp-gmon, gprofng's collector and its viewers write.  */
static const char *const file_patterns[] = {
  LOG_FILE,     ORIGIN_FILE,    "map.xml",  "data.frameinfo",
  "profile",    "hwcounters",   "overview", "warnings.xml",
  "labels.xml", "analyzer.xml", "notes",    "archive.log",
  "dyntext",    "ifreq",        "jclasses", "synctrace",
  "heaptrace",  "iotrace",      "omptrace", "dataraces",
  "deadlocks",  "mpview.dat3",  ".nfs*",    PAGE_FILE,
  SUMMARY_FILE, TABLE_FILE,
};

/* The experiment of a descendant process.  */
#define CHILD_PATTERN "_*" EXPERIMENT_SUFFIX

static bool
belongs (const FTSENT *entry)
{
  const char *name = entry->fts_name;
  bool in_archive
      = entry->fts_level > 1
        && strcmp (entry->fts_parent->fts_name, ARCHIVE_FOLDER) == 0;
  if (entry->fts_info == FTS_D)
    return !in_archive
           && (strcmp (name, ARCHIVE_FOLDER) == 0
               || fnmatch (CHILD_PATTERN, name, 0) == 0);
  if (in_archive)
    return archive_is_name (name);
  for (size_t i = 0; i < ARRAY_SIZE (file_patterns); i++)
    if (fnmatch (file_patterns[i], name, 0) == 0)
      return true;
  return false;
}

static struct error *
check_entry (const char *path, const FTSENT *entry)
{
  errno = entry->fts_errno;
  if (entry->fts_info == FTS_DP)
    return access (entry->fts_path, W_OK) == 0
               ? NULL
               : error_errno ("%s: cannot replace", entry->fts_path);
  if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR
      || entry->fts_info == FTS_NS)
    return error_errno ("%s: cannot replace", entry->fts_path);
  if (entry->fts_level > 0 && !belongs (entry))
    return error_advise (
        error_new ("%s: not replaced, because %s is no part of an experiment",
                   path, entry->fts_path),
        "Move that out first", NULL);
  return NULL;
}

static struct error *
check_log (const char *path)
{
  char head[256] = "";
  AUTO_FREE char *log = concat (path, "/" LOG_FILE, NULL);
  AUTO_CLOSE int fd = open (log, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
  if (fd < 0 ? errno != ENOENT && errno != ELOOP
             : read (fd, head, sizeof head - 1) < 0)
    return error_errno ("%s", log);
  /* A crash can leave the log empty.  That of binutils' own converter starts
     with its profile.  */
  if ((fd >= 0 && !*head) || strstr (head, "<experiment")
      || strstr (head, "<collector") || strstr (head, "<profdata"))
    return NULL;
  return not_an_experiment (path);
}

/* Fail unless the directory PATH is an experiment, ours or gprofng's, that
   holds nothing else and can be removed.  */
static struct error *
check_experiment (const char *path)
{
  /* A batch's experiment is known as one even if its log is damaged.  */
  struct error *err = folder_has (path, ORIGIN_FILE) ? NULL : check_log (path);
  if (err)
    return err;
  FTS *walk = fts_open ((char *[]){ (char *)path, NULL },
                        FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
  if (!walk)
    return error_errno ("%s", path);
  for (const FTSENT *entry; !err && (entry = fts_read (walk));)
    err = check_entry (path, entry);
  fts_close (walk);
  return err;
}

static struct error *
check_replaceable (const char *path, const struct stat *status)
{
  if (S_ISLNK (status->st_mode))
    return NULL;
  if (!S_ISDIR (status->st_mode))
    return not_an_experiment (path);
  return check_experiment (path);
}

static struct error *
check_holds_no_input (const char *path, const text_list *inputs)
{
  AUTO_FREE char *real = lrealpath (path);
  VECTOR_FOR_EACH (input, inputs)
    {
      AUTO_FREE char *real_input = lrealpath (*input);
      if (path_is_inside (real_input, real))
        return error_advise (
            error_new ("%s: not replaced, because the input %s is inside it",
                       path, *input),
            "Move that out first", NULL);
    }
  return NULL;
}

/* Fail early if NAME will not do, or if replacing it would lose INPUTS.  */
static struct error *
destination_init (struct destination *destination, const char *name,
                  enum naming naming, const text_list *inputs)
{
  size_t length = strlen (name);
  while (length > 1 && name[length - 1] == '/')
    length--;
  *destination = (struct destination){ .path = xstrndup (name, length),
                                       .naming = naming };
  const char *path = destination->path;
  if (!has_suffix (path, EXPERIMENT_SUFFIX)
      || strcmp (lbasename (path), EXPERIMENT_SUFFIX) == 0)
    return error_advise (
        error_new ("%s: an experiment's name must end in " EXPERIMENT_SUFFIX,
                   name),
        "Use one such as run" EXPERIMENT_SUFFIX, NULL);

  struct stat status;
  if (lstat (path, &status) != 0)
    return errno == ENOENT ? NULL : error_errno ("%s", path);
  if (naming != NAMING_REPLACE)
    return number_in (path) ? NULL : taken (path);
  struct error *err
      = S_ISDIR (status.st_mode) ? check_holds_no_input (path, inputs) : NULL;
  return err ? err : check_replaceable (path, &status);
}

/* It has the modules' names, so it is no more readable than they are.  */
static struct error *
write_table (const struct table *table, int dir)
{
  CLEANUP (bytebuf_deinit) struct bytebuf text = { 0 };
  struct error *err = json_write_symbols (table, &text);
  if (err || table->profile->modules.count == 0)
    return err ? err : file_create (dir, TABLE_FILE, &text);
  struct stat readers = table->profile->modules.items[0]->status;
  VECTOR_FOR_EACH (module, &table->profile->modules)
    image_restrict_readers (*module, &readers);
  return file_create_private (dir, TABLE_FILE, &text, &readers);
}

struct error *
outputs_write_experiment (const struct table *table, bool with_code, int dir,
                          int shared)
{
  struct error *err = write_table (table, dir);
  return err ? err : experiment_write (table->profile, with_code, dir, shared);
}

static struct error *
destination_stage (struct destination *destination, const struct table *table,
                   bool with_code)
{
  AUTO_CLOSE int dir = -1;
  struct error *err
      = staging_directory (&destination->staging, destination->path, &dir);
  return err ? err
             : error_wrap (
                 outputs_write_experiment (table, with_code, dir, -1), "%s",
                 destination->path);
}

/* The target is checked again: it may have changed during the conversion.  */
static struct error *
replace (struct destination *destination, text_list *warnings)
{
  struct stat status;
  if (lstat (destination->path, &status) != 0)
    return error_errno ("%s", destination->path);
  struct error *err = check_replaceable (destination->path, &status);
  if (err)
    return err;
  if (!staging_exchange (&destination->staging, destination->path))
    return error_errno ("%s: cannot replace", destination->path);
  AUTO_FREE char *old = xstrdup (destination->staging.path);
  if (!staging_discard (&destination->staging))
    text_list_add (warnings,
                   "Cannot remove the old experiment, which is now %s: %s.",
                   old, strerror (errno));
  return NULL;
}

static struct error *
destination_commit (struct destination *destination, text_list *warnings)
{
  AUTO_FREE char *wanted = xstrdup (destination->path);
  struct error *err
      = destination->naming == NAMING_NEXT ? renumber (destination, 1) : NULL;
  while (!err
         && !staging_commit_new (&destination->staging, destination->path))
    {
      const char *number = number_in (destination->path);
      if (errno != EEXIST)
        return error_errno ("%s: cannot create", destination->path);
      if (destination->naming == NAMING_REPLACE)
        return replace (destination, warnings);
      err = number ? renumber (destination, strtoull (number, NULL, 10) + 1)
                   : taken (destination->path);
    }
  if (!err && destination->naming == NAMING_KEEP
      && strcmp (wanted, destination->path) != 0)
    text_list_add (warnings, "%s exists, so the experiment is %s.", wanted,
                   destination->path);
  return err;
}

struct error *
outputs_init (struct outputs *outputs, const struct output_names *names,
              const text_list *inputs)
{
  struct error *err
      = names->experiment ? destination_init (
            &outputs->experiment, names->experiment, names->naming, inputs)
                          : NULL;
  return err ? err
             : export_files_init (&outputs->exports, names->exports,
                                  outputs->experiment.path, inputs);
}

void
outputs_deinit (struct outputs *outputs)
{
  export_files_deinit (&outputs->exports);
  staging_discard (&outputs->experiment.staging);
  free (outputs->experiment.path);
}

struct error *
outputs_stage (struct outputs *outputs, const struct table *table,
               bool with_code)
{
  struct error *err = export_files_encode (&outputs->exports, table);
  if (!err && outputs->experiment.path)
    err = destination_stage (&outputs->experiment, table, with_code);
  return err ? err : export_files_stage (&outputs->exports);
}

struct error *
outputs_commit (struct outputs *outputs, text_list *warnings)
{
  bool has_experiment = outputs->experiment.path;
  struct error *err = export_files_commit (&outputs->exports, has_experiment);
  if (!err && has_experiment)
    err = destination_commit (&outputs->experiment, warnings);
  if (err)
    export_files_revert (&outputs->exports);
  return err;
}
