#include "batch/mirror.h"

#include <inttypes.h>
#include <limits.h>

#include "base/content.h"
#include "base/hash.h"
#include "base/path.h"
#include "experiment/experiment.h"

/* What the tree keeps only to save work or room.  */
#define STORE_FOLDER OWN_PREFIX "objects"

enum
{
  /* Leaves room for a process, a hash and the suffix.  */
  NAME_ROOM = NAME_MAX - 32
};

static char *
describe_settings (const struct settings *settings)
{
  return xasprintf (
      "writer %s\narchive %d\nformat %s\nrate %.17g"
      "\nload-bias %d 0x%" PRIx64 "\n%s%s%s",
      PACKAGE_STRING, settings->archive,
      settings->hints.format ? settings->hints.format : "any",
      settings->hints.rate, settings->bias.is_given, settings->bias.value,
      settings->short_names ? "short-names\n" : "",
      settings->inline_frames ? "inline\n" : "",
      settings->stack_mode == STACKS_RECORDED ? "stacks recorded\n" : "");
}

struct error *
mirror_init (struct mirror *mirror, const char *name,
             const struct settings *settings)
{
  *mirror = (struct mirror){ .name = name,
                             .settings = describe_settings (settings),
                             .needs_pages = settings->pages,
                             .store = { .dir = -1,
                                        .lock = PTHREAD_MUTEX_INITIALIZER } };
  AUTO_FREE char *store = concat (name, "/" STORE_FOLDER, NULL);
  if (!path_make_folders (store)
      || (mirror->store.dir = open (store, O_PATH | O_DIRECTORY)) < 0)
    return error_errno ("%s: cannot create", name);
  AUTO_FREE char *real = realpath (name, NULL);
  if (!real)
    return error_errno ("%s", name);
  mirror->parent = xstrndup (real, (size_t)(lbasename (real) - real));
  return NULL;
}

void
mirror_deinit (struct mirror *mirror)
{
  if (mirror->name)
    store_deinit (&mirror->store);
  free (mirror->parent);
  free (mirror->settings);
}

/* A folder whose name could be an experiment's gets a "_", and so does any
   whose name could then be confused with that.  */
static void
append_folder (struct bytebuf *path, const char *name, size_t length)
{
  size_t stem = length, suffix = strlen (EXPERIMENT_SUFFIX);
  while (stem && name[stem - 1] == '_')
    stem--;
  bool is_confusing
      = stem >= suffix
        && strncmp (name + stem - suffix, EXPERIMENT_SUFFIX, suffix) == 0;
  bytebuf_bytes (path, name, length);
  bytebuf_text (path, is_confusing ? "_/" : "/");
}

/* PATH, which is absolute, as the tree knows it.  */
static const char *
source_of (const struct mirror *mirror, const char *path)
{
  return has_prefix (path, mirror->parent) ? path + strlen (mirror->parent)
                                           : path;
}

/* Earlier versions chose the same places, so the hash cannot change.  At most
   ROOM bytes of the file's name are kept.  */
static char *
place_with_room (const struct mirror *mirror, const char *source,
                 size_t process, size_t room)
{
  struct bytebuf path = { 0 };
  bytebuf_text (&path, mirror->name);
  bytebuf_text (&path, has_suffix (mirror->name, "/") ? "" : "/");
  for (const char *slash; (slash = strchr (source, '/')); source = slash + 1)
    if (slash > source)
      append_folder (&path, source, (size_t)(slash - source));

  char hash[sizeof "~ffffffff"] = "";
  char number[sizeof ".process18446744073709551615"] = "";
  if (strlen (source) > NAME_ROOM)
    snprintf (hash, sizeof hash, "~%08x", stable_hash (source));
  if (process)
    snprintf (number, sizeof number, ".process%zu", process);
  bytebuf_bytes (&path, source, min_u64 (strlen (source), room));
  bytebuf_text (&path, hash);
  bytebuf_text (&path, number);
  bytebuf_string (&path, EXPERIMENT_SUFFIX);
  return (char *)path.data;
}

/* A name is cut between UTF-8 characters.  Up to version 2.0 it was cut
   anywhere, and such an experiment stays where it is.  */
static char *
place_of (const struct mirror *mirror, const char *source, size_t process)
{
  const char *name = lbasename (source);
  size_t room = NAME_ROOM;
  while (strlen (name) > room && room > 0 && (name[room] & 0xc0) == 0x80)
    room--;
  char *old = place_with_room (mirror, source, process, NAME_ROOM);
  if (room == NAME_ROOM || access (old, F_OK) == 0)
    return old;
  free (old);
  return place_with_room (mirror, source, process, room);
}

struct error *
mirror_find (struct mirror *mirror, struct run_id run,
             const struct stat *status, struct stored *stored)
{
  const char *source = source_of (mirror, run.path);
  *stored = (struct stored){ .path = place_of (mirror, source, run.process),
                             .source = text_printable (source),
                             .status = status,
                             .content = run.content,
                             .settings = mirror->settings,
                             .needs_page = mirror->needs_pages,
                             .store = &mirror->store };
  return stored_inspect (stored);
}

static char *
runs_path (const struct mirror *mirror, const struct found_file *container)
{
  const char *source = source_of (mirror, container->path);
  return xasprintf ("%s/" STORE_FOLDER "/%016" PRIx64 ".runs", mirror->name,
                    hash_bytes (0, source, strlen (source)));
}

static char *
runs_heading (const struct found_file *container, size_t count)
{
  const struct stat *status = &container->status;
  return xasprintf ("%jd bytes, modified %jd.%09ld, %zu runs",
                    (intmax_t)status->st_size, (intmax_t)status->st_mtime,
                    status->st_mtim.tv_nsec, count);
}

/* Each line ends with a null byte, since a name may hold any other.  */
void
mirror_save_runs (const struct mirror *mirror,
                  const struct found_file *container, const run_list *runs)
{
  CLEANUP (bytebuf_deinit) struct bytebuf out = { 0 };
  AUTO_FREE char *heading = runs_heading (container, runs->count);
  bytebuf_string (&out, heading);
  VECTOR_FOR_EACH (run, runs)
    {
      AUTO_FREE char *line
          = xasprintf ("%zu %" PRIu64 "%s", run->process, run->content,
                       run->path + strlen (container->path));
      bytebuf_string (&out, line);
    }

  CLEANUP (staging_discard) struct staging staging = { 0 };
  AUTO_FREE char *path = runs_path (mirror, container);
  int fd = -1;
  struct error *err = staging_file (&staging, path, &fd);
  /* The names of the members are as private as their container.  */
  if (!err && !(container->status.st_mode & S_IROTH))
    fchmod (fd, S_IRUSR | S_IWUSR);
  if (!err && !(err = file_write_and_close (fd, path, &out)))
    staging_commit_over (&staging, path);
  error_free (err);
}

bool
mirror_load_runs (const struct mirror *mirror,
                  const struct found_file *container, run_list *runs,
                  text_list *paths)
{
  CLEANUP (text_list_deinit) text_list lines = { 0 };
  AUTO_FREE char *path = runs_path (mirror, container);
  error_free (path_list_read (path, &lines));
  AUTO_FREE char *heading = runs_heading (container, lines.count - 1);
  if (lines.count == 0 || strcmp (lines.items[0], heading) != 0)
    return false;
  for (size_t i = 1; i < lines.count; i++)
    {
      char *rest;
      size_t process = strtoul (lines.items[i], &rest, 10);
      uint64_t content = strtoull (rest, &rest, 10);
      text_list_add (paths, "%s%s", container->path, rest);
      VECTOR_PUSH (runs,
                   (struct run_id){ *VECTOR_LAST (paths), process, content });
    }
  return true;
}
