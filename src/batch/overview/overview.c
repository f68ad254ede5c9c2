#include "batch/overview/overview.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/path.h"
#include "batch/overview/overview_data.h"
#include "batch/overview/runs.h"
#include "convert/export_files.h"

/* An object with the cause for each profile's name.  */
#define FAILURES_FILE OWN_PREFIX "failures.json"
#define LOCK_FILE OWN_PREFIX "lock"

static struct error *
locate_page (struct export_files *exports, const char *file)
{
  const char *names[EXPORT_COUNT] = { [EXPORT_HTML] = file };
  struct error *err
      = export_files_init (exports, names, NULL, &(text_list){ 0 });
  if (!err && !exports->files[EXPORT_HTML].path)
    return error_advise (error_new ("%s: the overview links to other pages, "
                                    "so it must be a regular file",
                                    file),
                         "Give --html the name of one", NULL);
  return err;
}

/* Return FOLDER as an absolute path with a final slash.  It need not exist.
   Its symbolic links are kept, since a copy may have folders in their place.
 */
static char *
absolute_folder (const char *folder)
{
  AUTO_FREE char *parts = xstrdup (folder);
  char *path = lrealpath (*folder == '/' ? "/" : ".");
  for (char *rest = parts, *part; (part = strsep (&rest, "/"));)
    if (strcmp (part, "..") == 0)
      {
        AUTO_FREE char *real = lrealpath (path);
        free (path);
        path = path_folder (real);
      }
    else if (*part && strcmp (part, ".") != 0)
      path = reconcat (path, path, path[1] ? "/" : "", part, NULL);
  return reconcat (path, path, path[1] ? "/" : "", NULL);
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
overview_init (struct overview *overview, const char *tree, const char *file)
{
  CLEANUP (export_files_deinit) struct export_files exports = { 0 };
  overview->tree = tree;
  overview->file = file;
  if (!file)
    return NULL;
  struct error *err = locate_page (&exports, file);
  return err ? err : check_folder (file, tree);
}

void
overview_deinit (struct overview *overview)
{
  text_list_deinit (&overview->profiles);
  text_list_deinit (&overview->causes);
}

/* The row already names the profile.  */
void
overview_add (struct overview *overview, const char *profile,
              const struct error *failure)
{
  AUTO_FREE char *text = failure ? error_describe (failure, true) : NULL;
  const char *cause = text ? text : "";
  if (has_prefix (cause, profile)
      && has_prefix (cause + strlen (profile), ": "))
    cause += strlen (profile) + strlen (": ");
  text_list_add (&overview->profiles, "%s", profile);
  text_list_add (&overview->causes, "%s", cause);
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

/* Forget each failure whose file is gone, or that this run has tried again.
   It has tried all under the PATHS, and all that held one of its profiles.  */
static void
forget_failures (json_object *failures, const struct overview *overview,
                 const char *tree, char *const *paths, size_t path_count)
{
  CLEANUP (map_deinit) struct map tried = { 0 };
  if (json_object_object_length (failures) == 0)
    return;
  for (size_t i = 0; i < path_count; i++)
    {
      AUTO_FREE char *real = lrealpath (paths[i]);
      AUTO_FREE char *name = name_in_tree (tree, real);
      map_insert_text (&tried, name);
    }
  VECTOR_FOR_EACH (profile, &overview->profiles)
    {
      AUTO_FREE char *name = name_in_tree (tree, *profile);
      for (char *end = strchr (name, '\0'); end; end = strrchr (name, '/'))
        {
          *end = '\0';
          json_object_object_del (failures, name);
        }
    }
  json_object_object_foreach (failures, name, cause)
  {
    if (!cause || is_within (&tried, name)
        || !runs_find_file (tree, name, &(int64_t){ 0 }))
      json_object_object_del (failures, name);
  }
}

static void
add_failures (json_object *failures, const struct overview *overview,
              const char *tree)
{
  for (size_t i = 0; i < overview->profiles.count; i++)
    if (*overview->causes.items[i])
      {
        AUTO_FREE char *name
            = name_in_tree (tree, overview->profiles.items[i]);
        json_object_object_add (failures, name,
                                json_printable (overview->causes.items[i]));
      }
}

static json_object *
read_failures (const char *path)
{
  AUTO_JSON json_object *failures = json_object_from_file (path);
  return json_object_is_type (failures, json_type_object)
             ? json_object_get (failures)
             : json_object_new_object ();
}

static struct error *
save_failures (json_object *failures, const char *path)
{
  CLEANUP (staging_discard) struct staging staging = { 0 };
  CLEANUP (bytebuf_deinit) struct bytebuf text = { 0 };
  bytebuf_text (&text, json_serialize (failures, JSON_C_TO_STRING_PLAIN));
  int fd;
  struct error *err = staging_file (&staging, path, &fd);
  if (err || (err = file_write_and_close (fd, path, &text)))
    return err;
  return staging_replace (&staging, path)
             ? NULL
             : error_errno ("%s: cannot create", path);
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
  AUTO_FREE char *to = absolute_folder (overview->tree);
  return path_between (from, to);
}

static struct error *
write_page (const struct overview *overview, const char *tree,
            json_object *failures)
{
  CLEANUP (export_files_deinit) struct export_files exports = { 0 };
  struct export_file *page = &exports.files[EXPORT_HTML];
  AUTO_JSON json_object *data = json_object_new_object ();
  struct error *err = locate_page (&exports, overview->file);
  if (err)
    return err;
  AUTO_FREE char *prefix = link_prefix (overview, page->path, tree);
  json_object_object_add (data, "tree", json_printable (lbasename (tree)));
  if ((err = overview_data_fill (data, tree, prefix, failures)))
    return err;
  html_page_write (PAGE_OVERVIEW, data, &page->content);
  err = export_files_stage (&exports);
  return err ? err : export_files_commit (&exports, false);
}

/* Processes take turns, so the last to write the page has seen the work of
   all. Some cluster file systems have no locks; there the page is still whole.
 */
struct error *
overview_finish (const struct overview *overview, char *const *paths,
                 size_t path_count)
{
  AUTO_FREE char *list = concat (overview->tree, "/" FAILURES_FILE, NULL);
  if (!overview->file && access (list, W_OK) != 0)
    return NULL;
  AUTO_FREE char *tree = path_make_folders (overview->tree)
                             ? realpath (overview->tree, NULL)
                             : NULL;
  if (!tree)
    return error_errno ("%s: cannot create", overview->tree);
  AUTO_FREE char *lock_path = concat (tree, "/" LOCK_FILE, NULL);
  AUTO_CLOSE int lock = open (lock_path, O_RDWR | O_CREAT, DEFFILEMODE);
  flock (lock, LOCK_EX);

  AUTO_JSON json_object *failures = read_failures (list);
  forget_failures (failures, overview, tree, paths, path_count);
  add_failures (failures, overview, tree);
  struct error *err = save_failures (failures, list);
  return err || !overview->file ? err : write_page (overview, tree, failures);
}
