#include "batch/stored.h"

#include <errno.h>

#include "base/path.h"
#include "convert/outputs.h"

void
stored_close (struct stored *stored)
{
  if (stored->folder)
    closedir (stored->folder);
  stored->folder = NULL;
}

void
stored_deinit (struct stored *stored)
{
  stored_close (stored);
  free (stored->path);
  origin_deinit (&stored->origin);
}

static struct error *
not_ours (const char *path, const char *cause)
{
  return error_advise (error_new ("%s: not replaced, because %s", path, cause),
                       NULL, "Move it away, and run the batch again");
}

struct error *
stored_open (struct stored *stored, const char *path, const char *source)
{
  struct stat page;
  stored->path = xstrdup (path);
  int dir = open (path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (dir < 0 && errno == ENOENT)
    return NULL;
  if (dir >= 0 && !(stored->folder = fdopendir (dir)))
    close (dir);
  if (!stored->folder || !origin_read (&stored->origin, dir, path))
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP
               ? not_ours (path, "no batch wrote it")
               : error_errno ("%s", path);
  if (stored->origin.source && strcmp (stored->origin.source, source) != 0)
    return not_ours (path, "it was made from another profile");
  stored->has_page = fstatat (dir, PAGE_FILE, &page, 0) == 0 && page.st_size;
  return origin_check_files (&stored->origin, dir, &stored->is_damaged)
             ? NULL
             : error_errno ("%s", path);
}

enum stored_state
stored_state (const struct stored *stored, const struct origin *wanted,
              bool needs_page)
{
  const struct origin *found = &stored->origin;
  if (!stored->folder || !origin_is_same_run (found, wanted))
    return STORED_NO_SUCH_RUN;
  if (stored->is_damaged)
    return STORED_DAMAGED;
  if (!found->knows_build)
    return STORED_WITHOUT_BUILD;
  if (!found->options || strcmp (found->options, wanted->options) != 0)
    return STORED_OTHER_OPTIONS;
  return needs_page && !stored->has_page ? STORED_WITHOUT_PAGE
                                         : STORED_CURRENT;
}

/* A page that quotes sources is no more readable than they are.  */
static struct error *
write_page (const struct table *table, int dir)
{
  CLEANUP (bytebuf_deinit) struct bytebuf page = { 0 };
  const struct profile *profile = table->profile;
  struct error *err = html_write (table, &page);
  if (err || profile->sources.count == 0)
    return err ? err : file_create (dir, PAGE_FILE, &page);
  struct file_part all = { .data = page.data, .size = page.size };
  return file_create_from (dir, PAGE_FILE, &(file_part_list){ &all, 1, 1 }, -1,
                           &profile->source_readers);
}

struct error *
stored_add_page (const struct stored *stored, const struct table *table)
{
  CLEANUP (staging_discard) struct staging staging = { 0 };
  AUTO_CLOSE int dir = -1;
  struct error *err = staging_directory (&staging, stored->path, &dir);
  if (err)
    return err;
  if (!(err = write_page (table, dir))
      && renameat (dir, PAGE_FILE, dirfd (stored->folder), PAGE_FILE) != 0)
    err = error_errno ("cannot add its page");
  return error_wrap (err, "%s", stored->path);
}

static struct error *
stage (struct staging *staging, const char *path,
       const struct new_experiment *fresh)
{
  AUTO_CLOSE int dir = -1;
  AUTO_FREE char *folder = path_folder (path);
  if (!path_make_folders (folder))
    return error_errno ("%s: cannot create", folder);
  struct error *err = staging_directory (staging, path, &dir);
  if (err)
    return err;
  if (!(err = outputs_write_experiment (fresh->table, fresh->with_code, dir,
                                        fresh->shared))
      && !(err = origin_write (fresh->origin, dir)) && fresh->with_page)
    err = write_page (fresh->table, dir);
  return error_wrap (err, "%s", path);
}

/* Rename the experiment to the first free NAME.~N~.er, which is set in *ASIDE.
   Another process may have been given the same profile, and been quicker.  */
static struct error *
move_aside (const struct stored *stored, char **aside)
{
  const char *path = stored->path;
  struct stat opened, named;
  if (fstat (dirfd (stored->folder), &opened) != 0 || lstat (path, &named) != 0
      || !file_is_same (&opened, &named))
    return error_advise (
        error_new ("%s: another process has replaced it", path), NULL,
        "Run the batch again");
  int stem = (int)(strlen (path) - strlen (EXPERIMENT_SUFFIX));
  for (size_t number = 1;; number++)
    {
      free (*aside);
      *aside = xasprintf ("%.*s.~%zu~" EXPERIMENT_SUFFIX, stem, path, number);
      if (folder_rename_new (path, *aside))
        return NULL;
      if (errno != EEXIST)
        return error_errno ("%s: cannot rename it to %s", path, *aside);
    }
}

/* Nothing is overwritten, so nothing has to be flushed.  After a kill between
   the two renames, the next run finds the place free.  */
struct error *
stored_succeed (const struct stored *stored,
                const struct new_experiment *fresh, text_list *notes)
{
  CLEANUP (staging_discard) struct staging staging = { 0 };
  AUTO_FREE char *aside = NULL;
  struct error *err = stage (&staging, stored->path, fresh);
  if (err || (stored->folder && (err = move_aside (stored, &aside))))
    return err;
  if (!staging_commit_new (&staging, stored->path))
    err = error_errno ("%s: cannot create", stored->path);
  if (aside && err)
    folder_rename_new (aside, stored->path);
  else if (aside)
    text_list_add (notes, "The %s experiment is now %s.",
                   stored->is_damaged ? "damaged" : "earlier", aside);
  return err;
}
