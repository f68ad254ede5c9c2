/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "batch/stored.h"

#include <errno.h>

#include "base/path.h"

void
stored_deinit (struct stored *stored)
{
  free (stored->path);
  origin_deinit (&stored->wanted);
  origin_deinit (&stored->found);
  text_list_deinit (&stored->notes);
}

static struct error *
not_ours (const char *path, const char *cause)
{
  return error_advise (error_new ("%s: not replaced, because %s", path, cause),
                       NULL, "Move it away, and run the batch again");
}

/* Another process may rename the folder, so it is read through one descriptor.
 */
static struct error *
inspect (struct stored *stored)
{
  const char *path = stored->path;
  struct origin *found = &stored->found;
  struct stat page;
  AUTO_CLOSE int dir = open (path, O_PATH | O_DIRECTORY | O_NOFOLLOW);
  if (dir < 0 && errno == ENOENT)
    return NULL;
  if (dir < 0 || !origin_read (found, dir, path))
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP
               ? not_ours (path, "no batch wrote it")
               : error_errno ("%s", path);
  if (found->source && strcmp (found->source, stored->wanted.source) != 0)
    return not_ours (path, "it was made from another profile");
  stored->exists = true;
  stored->has_page = fstatat (dir, PAGE_FILE, &page, 0) == 0 && page.st_size;
  return fstat (dir, &stored->folder) == 0
                 && origin_check_files (found, dir, &stored->is_damaged)
             ? NULL
             : error_errno ("%s", path);
}

/* An experiment stays in the place that an earlier version gave it.  */
static struct error *
find_place (struct stored *stored, const char *source, size_t process)
{
  char *place = mirror_place (stored->mirror, source, process, false);
  stored->path = mirror_place (stored->mirror, source, process, true);
  struct error *err = inspect (stored);
  if (strcmp (stored->path, place) == 0
      || (err ? err->is_from_system : stored->found.source != NULL))
    {
      free (place);
      return err;
    }
  error_free (err);
  free (stored->path);
  origin_deinit (&stored->found);
  *stored = (struct stored){ .mirror = stored->mirror,
                             .path = place,
                             .wanted = stored->wanted };
  return inspect (stored);
}

static enum stored_state
state_of (const struct stored *stored)
{
  const struct origin *found = &stored->found;
  if (!stored->exists || !origin_is_same_run (found, &stored->wanted))
    return STORED_NO_SUCH_RUN;
  if (stored->is_damaged)
    return STORED_DAMAGED;
  if (!found->knows_build)
    return STORED_KEPT;
  if (!found->options || strcmp (found->options, stored->wanted.options) != 0)
    return STORED_OTHER_OPTIONS;
  return stored->mirror->needs_pages && !stored->has_page ? STORED_WITHOUT_PAGE
                                                          : STORED_CURRENT;
}

struct error *
stored_init (struct stored *stored, const struct mirror *mirror,
             const struct run_id *run, const struct stat *status)
{
  const char *source = mirror_source (mirror, run->path);
  stored->mirror = mirror;
  stored->wanted = (struct origin){ .source = text_printable (source),
                                    .size = (uint64_t)status->st_size,
                                    .date = status->st_mtim,
                                    .content = run->content,
                                    .options = xstrdup (mirror->options),
                                    .totals = run->totals };
  struct error *err = find_place (stored, source, run->process);
  if (err)
    return err;
  stored->state = state_of (stored);
  if (stored_recorded_build (stored))
    stored->wanted.totals = stored->found.totals;
  if (stored->state == STORED_KEPT)
    text_list_add (&stored->notes,
                   "%s: not made again, because versions 1.0 and 2.0 did not "
                   "record the build. For a new one, move it away and run the "
                   "batch again.",
                   stored->path);
  return NULL;
}

const struct origin *
stored_recorded_build (const struct stored *stored)
{
  const struct origin *found = &stored->found;
  return stored->state != STORED_NO_SUCH_RUN && found->knows_build
                 && found->is_whole
             ? found
             : NULL;
}

struct error *
stored_keep (struct stored *stored, struct error *err)
{
  if (err->is_from_system || stored->state <= STORED_DAMAGED)
    return err;
  AUTO_FREE char *reason = error_describe (err, true);
  text_list_add (&stored->notes, "%s. The old experiment is kept.", reason);
  stored->state = STORED_KEPT;
  error_free (err);
  return NULL;
}

static struct error *
check_build (struct stored *stored, const struct image *program)
{
  const struct origin *recorded = stored_recorded_build (stored);
  stored->wanted.program = origin_hash_program (program);
  struct error *err = program ? image_check_unchanged (program) : NULL;
  if (err || !recorded || origin_has_program (recorded, program))
    return err;
  const char *name = program ? program->path : "the profile alone";
  if (stored->state != STORED_DAMAGED)
    return error_advise (
        error_new ("%s: not made again from %s, because it was made from "
                   "another build",
                   stored->path, name),
        NULL,
        "Name the folder of the original build with --exe-path, or move the "
        "experiment away");
  text_list_add (&stored->notes,
                 "The damaged experiment was made from another build than "
                 "%s, so the names may now be wrong.",
                 name);
  return NULL;
}

/* A page that quotes sources is no more readable than they are.  */
static struct error *
write_page (const struct table *table, int dir)
{
  CLEANUP (bytebuf_deinit) struct bytebuf page = { 0 };
  const struct profile *profile = table->profile;
  struct error *err = html_write (table, &page);
  return err ? err
             : file_create_private (
                 dir, PAGE_FILE, &page,
                 profile->sources.count ? &profile->source_readers : NULL);
}

/* Write the new experiment under a temporary name, or only its page.  An
   overview may already link to a page in this place, so that stays too.  */
static struct error *
stage (const struct stored *stored, const struct table *table,
       struct staging *staging)
{
  const struct settings *settings = stored->mirror->settings;
  AUTO_CLOSE int dir = -1;
  AUTO_FREE char *folder = path_folder (stored->path);
  if (!path_make_folders (folder))
    return error_errno ("%s: cannot create", folder);
  struct error *err = staging_directory (staging, stored->path, &dir);
  if (err)
    return err;
  if (stored->state != STORED_WITHOUT_PAGE
      && !(err
           = outputs_write_experiment (table, settings->archive != ARCHIVE_OFF,
                                       dir, stored->mirror->shared)))
    err = origin_write (&stored->wanted, dir);
  if (!err && (stored->mirror->needs_pages || stored->has_page))
    err = write_page (table, dir);
  return error_wrap (err, "%s", stored->path);
}

static struct error *
add_page (const struct stored *stored, const struct staging *staging)
{
  AUTO_FREE char *from = concat (staging->path, "/" PAGE_FILE, NULL);
  AUTO_FREE char *to = concat (stored->path, "/" PAGE_FILE, NULL);
  return rename (from, to) == 0 ? NULL : error_errno ("%s: cannot create", to);
}

/* Rename the experiment PATH to the first free NAME.~N~.er, and return that.
   On failure errno says why.  */
static char *
move_aside (const char *path)
{
  int stem = (int)(strlen (path) - strlen (EXPERIMENT_SUFFIX));
  for (size_t number = 1;; number++)
    {
      AUTO_FREE char *aside
          = xasprintf ("%.*s.~%zu~" EXPERIMENT_SUFFIX, stem, path, number);
      if (folder_rename_new (path, aside))
        return xstrdup (aside);
      if (errno != EEXIST)
        return NULL;
    }
}

/* Nothing is overwritten, so nothing has to be flushed.  After a kill between
   the two renames, the next run finds the place free.  */
static struct error *
commit (struct stored *stored, struct staging *staging)
{
  const char *path = stored->path;
  struct stat now;
  if (stored->exists
      && (lstat (path, &now) != 0 || !file_is_same (&now, &stored->folder)))
    return error_advise (
        error_new ("%s: another process has replaced it", path), NULL,
        "Run the batch again");
  if (stored->state == STORED_WITHOUT_PAGE)
    return add_page (stored, staging);
  AUTO_FREE char *aside = stored->exists ? move_aside (path) : NULL;
  if (stored->exists && !aside)
    return error_errno ("%s: cannot move it aside", path);
  struct error *err = staging_commit_new (staging, path)
                          ? NULL
                          : error_errno ("%s: cannot create", path);
  if (aside && err)
    folder_rename_new (aside, path);
  else if (aside)
    text_list_add (&stored->notes, "The %s experiment is now %s.",
                   stored->is_damaged ? "damaged" : "earlier", aside);
  return err;
}

struct error *
stored_update (struct stored *stored, struct conversion *conversion)
{
  CLEANUP (staging_discard) struct staging staging = { 0 };
  struct conversion_result result = conversion_result (conversion);
  struct output_needs needs = { .lines = true, .sources = true };
  struct error *err = check_build (stored, result.program);
  if (err || (err = conversion_finish (conversion, needs)))
    return err;
  stored->wanted.totals = *result.totals;
  if ((err = stage (stored, result.table, &staging))
      || (err = commit (stored, &staging)))
    return err;
  text_list_extend (&stored->notes, result.warnings);
  stored->state = STORED_WRITTEN;
  return NULL;
}
