/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "batch/overview/overview.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/path.h"
#include "batch/overview/runs.h"
#include "convert/export_files.h"
#include "report/export/html_page.h"

/* See runs_init.  Up to version 3.0 it had only failures.  */
#define REMARKS_FILE OWN_PREFIX "failures.json"
#define LOCK_FILE OWN_PREFIX "lock"

static bool
is_in_experiment (const char *path)
{
  AUTO_FREE char *folder = path_folder (path);
  return folder_has (folder, ORIGIN_FILE);
}

static struct error *
locate_page (struct export_files *exports, const char *file)
{
  const char *names[EXPORT_COUNT] = { [EXPORT_HTML] = file };
  struct error *err
      = export_files_init (exports, names, NULL, &(text_list){ 0 });
  const char *path = exports->files[EXPORT_HTML].path;
  if (!err && !path)
    return error_advise (error_new ("%s: the overview links to other pages, "
                                    "so it must be a regular file",
                                    file),
                         "Give --html the name of one", NULL);
  if (!err && is_in_experiment (path))
    return error_advise (
        error_new ("%s: the overview must lie outside the experiments", file),
        "Give --html another name", NULL);
  return err;
}

/* Return FOLDER as an absolute path with a final slash.  It need not exist.
   Its symbolic links are kept, since a copy may have folders in their place.
 */
static char *
absolute_folder (const char *folder)
{
  AUTO_FREE char *start = lrealpath (*folder == '/' ? "/" : ".");
  AUTO_FREE char *whole = concat (start, "/", folder, NULL);
  AUTO_FREE char *path = path_normalise (whole, DOT_DOT_ON_DISK);
  return concat (path[1] ? path : "", "/", NULL);
}

static char *
folder_of_page (const char *file)
{
  AUTO_FREE char *folder = path_folder (file);
  return absolute_folder (folder);
}

/* The page may go into the tree, or a folder above it, which the batch has yet
   to create.  */
static struct error *
check_folder (const char *file, const char *tree)
{
  AUTO_FREE char *folder = folder_of_page (file);
  AUTO_FREE char *top = absolute_folder (tree);
  bool is_created = has_prefix (top, folder) || has_prefix (folder, top);
  if ((is_created && !path_make_folders (folder))
      || access (folder, W_OK) != 0)
    return error_errno ("%s: cannot create", file);
  return NULL;
}

struct error *
overview_init (struct overview *overview, const struct batch_job *job,
               const char *file, const char *series)
{
  CLEANUP (export_files_deinit) struct export_files exports = { 0 };
  overview->job = job;
  overview->file = file;
  AUTO_FREE char *list = concat (job->output, "/" REMARKS_FILE, NULL);
  if (file || series || access (list, W_OK) == 0)
    overview->results = json_object_new_object ();
  struct error *err
      = file || series ? name_rule_init (&overview->rule, series) : NULL;
  if (err || !file || (err = locate_page (&exports, file)))
    return err;
  return check_folder (file, job->output);
}

void
overview_deinit (struct overview *overview)
{
  name_rule_deinit (&overview->rule);
  json_object_put (overview->results);
  text_list_deinit (&overview->lines);
}

/* The row already names the profile.  Of several processes in one file, any
   failure counts.  */
void
overview_add (struct overview *overview, const struct batch_result *result)
{
  if (!overview->results)
    return;
  const char *profile = result->profile;
  AUTO_FREE char *start = concat (profile, ": ", NULL);
  AUTO_FREE char *cause
      = result->error ? error_describe (result->error, true) : NULL;
  if (cause)
    json_set_text (overview->results, profile,
                   cause + (has_prefix (cause, start) ? strlen (start) : 0));
  else if (json_object_object_get (overview->results, profile))
    return;
  else if (result->status == BATCH_KEPT)
    json_set_texts (overview->results, profile, result->notes);
  else
    json_set_text (overview->results, profile, NULL);
}

/* A profile is named as its experiment would be: from the folder above the
   TREE, if it lies there.  */
static char *
name_in_tree (const char *tree, const char *profile)
{
  AUTO_FREE char *real = path_real_place (profile);
  const char *path = real;
  size_t parent = (size_t)(lbasename (tree) - tree);
  if (strncmp (path, tree, parent - 1) == 0 && strchr ("/", path[parent - 1]))
    path += parent - 1;
  return xstrdup (path + (*path == '/'));
}

/* Whether NAME, or a folder or container above it, is among NAMES.  */
static bool
is_within (const struct map *names, const char *name)
{
  for (size_t length = 0; length <= strlen (name); length++)
    if ((length == 0 || strchr ("/", name[length]))
        && map_find (names, name, length))
      return true;
  return false;
}

/* Return the remarks in the file LIST whose profiles still exist, and are not
   under the paths of JOB.  The tree may have moved, so they are named anew. */
static json_object *
read_remarks (const char *list, const char *tree, const struct batch_job *job)
{
  json_object *remarks = json_object_new_object ();
  AUTO_JSON json_object *old = json_object_from_file (list);
  if (!json_object_is_type (old, json_type_object))
    return remarks;
  CLEANUP (map_deinit) struct map tried = { 0 };
  for (size_t i = 0; i < job->path_count; i++)
    {
      AUTO_FREE char *real = lrealpath (job->paths[i]);
      AUTO_FREE char *name = name_in_tree (tree, real);
      map_insert_text (&tried, name);
    }
  json_object_object_foreach (old, path, remark)
  {
    AUTO_FREE char *place = profile_locate (tree, path, &(time_t){ 0 });
    AUTO_FREE char *name = place ? name_in_tree (tree, place) : NULL;
    if (name && remark && !is_within (&tried, name))
      json_object_object_add (remarks, name, json_object_get (remark));
  }
  return remarks;
}

/* A result also outdates the remarks on the containers of its profile.  */
static void
update_remarks (json_object *remarks, json_object *results, const char *tree)
{
  json_object_object_foreach (results, tried, unused)
  {
    (void)unused;
    if (json_object_object_length (remarks) == 0)
      break;
    AUTO_FREE char *name = name_in_tree (tree, tried);
    for (char *end = strchr (name, '\0'); end; end = strrchr (name, '/'))
      {
        *end = '\0';
        json_object_object_del (remarks, name);
      }
  }
  json_object_object_foreach (results, profile, remark)
  {
    AUTO_FREE char *name = remark ? name_in_tree (tree, profile) : NULL;
    if (name)
      json_object_object_add (remarks, name, json_object_get (remark));
  }
}

/* Return the relative path between two absolute folders, with a final slash.
 */
static char *
path_between (const char *from, const char *to)
{
  size_t shared = 0;
  for (size_t i = 0; from[i] && from[i] == to[i]; i++)
    if (from[i] == '/')
      shared = i + 1;
  struct bytebuf path = { 0 };
  bytebuf_text (&path, "./");
  for (from += shared; (from = strchr (from, '/')); from++)
    bytebuf_text (&path, "../");
  bytebuf_string (&path, to + shared);
  return (char *)path.data;
}

/* Links follow the names that the user gave.  But a page within the tree has
   links that stay within it, by whatever name either was reached.  */
static char *
link_prefix (const struct overview *overview, const char *page,
             const char *tree)
{
  AUTO_FREE char *top = absolute_folder (tree);
  if (has_prefix (page, top))
    return path_between (page, top);
  AUTO_FREE char *from = folder_of_page (overview->file);
  AUTO_FREE char *to = absolute_folder (overview->job->output);
  return path_between (from, to);
}

/* With --series alone, the result goes only to the terminal.  */
static struct error *
compare_runs (struct overview *overview, const char *tree,
              json_object *remarks)
{
  CLEANUP (export_files_deinit) struct export_files exports = { 0 };
  CLEANUP (runs_deinit) struct runs runs = { 0 };
  struct export_file *page = &exports.files[EXPORT_HTML];
  AUTO_JSON json_object *data = json_object_new_object ();
  const char *file = overview->file;
  struct error *err = runs_init (&runs, tree, &overview->rule, remarks);
  if (err || (file && (err = locate_page (&exports, file))))
    return err;
  AUTO_FREE char *prefix
      = file ? link_prefix (overview, page->path, tree) : xstrdup ("");
  overview_data_fill (data, &overview->lines, &runs, &overview->rule, tree,
                      prefix);
  if (!file)
    return NULL;
  html_page_write (PAGE_OVERVIEW, data, &page->content);
  err = export_files_stage (&exports);
  return err ? err : export_files_commit (&exports, false);
}

/* Processes take turns, so the last to write the page has seen the work of
   all. Some cluster file systems have no locks; there the page is still whole.
 */
struct error *
overview_finish (struct overview *overview)
{
  const char *output = overview->job->output;
  if (!overview->results)
    return NULL;
  AUTO_FREE char *list = concat (output, "/" REMARKS_FILE, NULL);
  AUTO_FREE char *tree
      = path_make_folders (output) ? realpath (output, NULL) : NULL;
  if (!tree)
    return error_errno ("%s: cannot create", output);
  AUTO_FREE char *lock_path = concat (tree, "/" LOCK_FILE, NULL);
  AUTO_CLOSE int lock = open (lock_path, O_RDWR | O_CREAT, DEFFILEMODE);
  flock (lock, LOCK_EX);

  AUTO_JSON json_object *remarks = read_remarks (list, tree, overview->job);
  update_remarks (remarks, overview->results, tree);
  CLEANUP (bytebuf_deinit) struct bytebuf text = { 0 };
  bytebuf_text (&text, json_serialize (remarks, JSON_C_TO_STRING_PLAIN));
  struct error *err = file_replace (list, &text, NULL);
  return err || !overview->rule.count ? err
                                      : compare_runs (overview, tree, remarks);
}
