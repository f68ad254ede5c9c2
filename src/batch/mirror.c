/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "batch/mirror.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>

#include "base/content.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/staging.h"
#include "experiment/experiment.h"

/* What the tree keeps only to save work or room.  */
#define SHARED_FOLDER OWN_PREFIX "objects"

enum
{
  /* Leaves room for a hash, a process, a number and the suffix.  */
  NAME_ROOM = NAME_MAX - 32
};

static char *
describe_options (const struct settings *settings)
{
  return xasprintf (
      "archive %d\nformat %s\nrate %.17g\nload-bias %d 0x%" PRIx64 "\n%s%s%s",
      settings->archive,
      settings->hints.format ? settings->hints.format : "any",
      settings->hints.rate, settings->bias.is_given, settings->bias.value,
      settings->short_names ? "short-names\n" : "",
      settings->inline_frames ? "inline\n" : "",
      settings->stack_mode == STACKS_RECORDED ? "stacks recorded\n" : "");
}

struct error *
mirror_init (struct mirror *mirror, const char *name,
             const struct settings *settings, bool needs_pages)
{
  *mirror = (struct mirror){ .name = name,
                             .settings = settings,
                             .options = describe_options (settings),
                             .needs_pages = needs_pages,
                             .shared = -1 };
  AUTO_FREE char *shared = concat (name, "/" SHARED_FOLDER, NULL);
  if (!path_make_folders (shared)
      || (mirror->shared = open (shared, O_PATH | O_DIRECTORY)) < 0)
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
    cleanup_close (&mirror->shared);
  free (mirror->parent);
  free (mirror->options);
}

const char *
mirror_source (const struct mirror *mirror, const char *path)
{
  return has_prefix (path, mirror->parent) ? path + strlen (mirror->parent)
                                           : path;
}

/* Append NAME, with a "_" if it matches PATTERN.  A pattern ends in any number
   of those, so different names stay different.  */
static void
append_name (struct bytebuf *path, const char *name, const char *pattern)
{
  bytebuf_text (path, name);
  bytebuf_text (path, fnmatch (pattern, name, FNM_EXTMATCH) == 0 ? "_" : "");
}

/* No folder may be named like an experiment, and no experiment like an earlier
   one.  */
char *
mirror_place (const struct mirror *mirror, const char *source, size_t process,
              bool is_old)
{
  struct bytebuf path = { 0 };
  bytebuf_text (&path, mirror->name);
  bytebuf_text (&path, has_suffix (mirror->name, "/") ? "" : "/");
  AUTO_FREE char *parts = xstrdup (source + (*source == '/'));
  char *name = parts;
  for (char *slash; (slash = strchr (name, '/')); name = slash + 1)
    {
      *slash = '\0';
      append_name (&path, name, "*" EXPERIMENT_SUFFIX "*(_)");
      bytebuf_text (&path, "/");
    }
  if (strlen (name) > NAME_ROOM)
    {
      int room = NAME_ROOM;
      while (!is_old && room > 0 && (name[room] & 0xc0) == 0x80)
        room--;
      bytebuf_printf (&path, "%.*s~%08x", room, name, stable_hash (name));
    }
  else
    append_name (&path, name, is_old ? "" : "*.~+([0-9])~*(_)");
  if (process)
    bytebuf_printf (&path, ".process%zu", process);
  bytebuf_string (&path, EXPERIMENT_SUFFIX);
  return (char *)path.data;
}

static char *
runs_path (const struct mirror *mirror, const struct found_file *container)
{
  const char *source = mirror_source (mirror, container->path);
  return xasprintf ("%s/" SHARED_FOLDER "/%016" PRIx64 ".runs", mirror->name,
                    hash_bytes (0, source, strlen (source)));
}

static char *
runs_heading (const struct found_file *container, size_t count)
{
  const struct stat *status = &container->status;
  return xasprintf ("%jd bytes, modified %jd.%09ld, %zu runs with totals",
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
      const struct totals *totals = &run->totals;
      bytebuf_printf (&out, "%zu %" PRIu64 " %" PRIu64 " %" PRIu64 " %.6f",
                      run->process, run->content, totals->samples,
                      totals->calls, totals->seconds);
      bytebuf_string (&out, run->path + strlen (container->path));
    }

  /* The names of the members are as private as their container.  */
  struct stat readers = container->status;
  readers.st_mode |= S_IRUSR | S_IWUSR;
  AUTO_FREE char *path = runs_path (mirror, container);
  error_free (file_replace (path, &out, &readers));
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
      struct run_id run = { .process = strtoul (lines.items[i], &rest, 10) };
      run.content = strtoull (rest, &rest, 10);
      run.totals.samples = strtoull (rest, &rest, 10);
      run.totals.calls = strtoull (rest, &rest, 10);
      run.totals.seconds = strtod (rest, &rest);
      text_list_add (paths, "%s%s", container->path, rest);
      run.path = *VECTOR_LAST (paths);
      VECTOR_PUSH (runs, run);
    }
  return true;
}
