/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "batch/origin.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/hash.h"
#include "experiment/data_files.h"
#include "program/program.h"

enum
{
  TEXT_LIMIT = 1 << 24,

  /* In place of a hash of the build id, version 3.0 had up to this many
     values for programs without one.  */
  NO_BUILD_ID = 2
};

void
origin_deinit (struct origin *origin)
{
  free (origin->source);
  free (origin->options);
  text_list_deinit (&origin->files);
}

/* A line that has another key changes nothing.  */
static void
parse_line (struct origin *origin, const char *line)
{
  struct totals *totals = &origin->totals;
  intmax_t seconds;
  if (has_prefix (line, "source "))
    origin->source = reconcat (origin->source, strchr (line, ' ') + 1, NULL);
  if (has_prefix (line, "bytes "))
    {
      VECTOR_PUSH (&origin->files, xstrdup (strchr (line, ' ') + 1));
      return;
    }
  if (sscanf (line, "modified %jd.%ld", &seconds, &origin->date.tv_nsec) > 0)
    origin->date.tv_sec = seconds;
  sscanf (line, "size %" SCNu64, &origin->size);
  sscanf (line, "content %" SCNx64, &origin->content);
  sscanf (line, "program %" SCNx64, &origin->program);
  /* The first of these is the program's, and the others are libraries'.  */
  if (!origin->code)
    sscanf (line, "build %" SCNx64 " %*x %" SCNx64, &origin->code,
            &origin->build_id);
  origin->knows_build
      |= sscanf (line, "totals %" SCNu64 " %" SCNu64 " %lf", &totals->samples,
                 &totals->calls, &totals->seconds)
         > 0;
  origin->is_whole
      |= strcmp (line, "end") == 0 || has_prefix (line, "writer gp-gmon 1.");
}

/* If NAME ends in a number between BEFORE and AFTER, cut that off and return
   the number.  The profile's own name may have such an end too.  */
static size_t
take_number (char *name, const char *source, const char *before,
             const char *after)
{
  AUTO_FREE char *pattern = concat (before, "+([0-9])", after, NULL);
  char *end = strrchr (name, '.');
  if (!end || fnmatch (pattern, end, FNM_EXTMATCH) != 0
      || (source && strcmp (name, lbasename (source)) == 0))
    return 0;
  *end = '\0';
  return strtoul (end + strlen (before), NULL, 10);
}

static void
parse_name (struct origin *origin, const char *path)
{
  AUTO_FREE char *name = text_printable (lbasename (path));
  if (has_suffix (name, EXPERIMENT_SUFFIX))
    *strrchr (name, '.') = '\0';
  origin->earlier = take_number (name, origin->source, ".~", "~");
  origin->process = take_number (name, origin->source, ".process", "");
}

bool
origin_read (struct origin *origin, int dir, const char *path)
{
  struct stat status;
  AUTO_CLOSE int fd
      = openat (dir, ORIGIN_FILE, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
  if (fd < 0 || fstat (fd, &status) != 0)
    return false;
  size_t size = min_u64 ((uint64_t)status.st_size, TEXT_LIMIT);
  AUTO_FREE char *text = xcalloc (size + 1, 1);
  if (!file_read_at (fd, 0, text, size))
    return false;
  const char *writer = strstr (text, "\nwriter ");
  const char *totals = writer ? strstr (writer, "\ntotals ") : NULL;
  const char *options = totals ? strchr (writer + 1, '\n') : NULL;
  if (options)
    origin->options = xstrndup (options + 1, (size_t)(totals - options));
  for (char *line = text, *end; (end = strchr (line, '\n')); line = end + 1)
    {
      *end = '\0';
      parse_line (origin, line);
    }
  parse_name (origin, path);
  return true;
}

static bool
has_same_date (const struct origin *a, const struct origin *b)
{
  return a->size == b->size && a->date.tv_sec == b->date.tv_sec
         && a->date.tv_nsec == b->date.tv_nsec;
}

bool
origin_is_same_run (const struct origin *a, const struct origin *b)
{
  return a->content && b->content ? a->content == b->content
                                  : has_same_date (a, b);
}

/* An image's identity also depends on how its names are shown.  */
uint64_t
origin_hash_program (const struct image *image)
{
  if (!image)
    return 0;
  uint64_t identity = image->identity ^ image->name_style;
  return hash_bytes (program_hash_code (image), &identity, sizeof identity);
}

bool
origin_has_program (const struct origin *origin, const struct image *image)
{
  if (!origin->code || !image)
    return !origin->code && origin->program == origin_hash_program (image);
  const char *id = image->build_id;
  return origin->code == program_hash_code (image)
         && (origin->build_id <= NO_BUILD_ID || !id
             || origin->build_id == hash_bytes (0, id, strlen (id)));
}

/* Add "SIZE NAME" to FILES for each file in FOLDER, which is in DIR.  Return
   the errno of a failure, or 0.  */
static int
list_folder (int dir, const char *folder, const char *prefix, text_list *files)
{
  int fd = openat (dir, folder, O_RDONLY | O_DIRECTORY);
  DIR *listing = fd < 0 ? NULL : fdopendir (fd);
  if (!listing)
    {
      cleanup_close (&fd);
      return errno == ENOENT || errno == ENOTDIR ? 0 : errno;
    }
  struct stat status;
  for (const struct dirent *entry; (errno = 0, entry = readdir (listing));)
    {
      if (entry->d_type == DT_DIR)
        continue;
      bool is_there = fstatat (fd, entry->d_name, &status, 0) == 0;
      if (!is_there && errno != ENOENT)
        break;
      AUTO_FREE char *name = text_printable (entry->d_name);
      if (is_there && S_ISREG (status.st_mode))
        text_list_add (files, "%jd %s%s", (intmax_t)status.st_size, prefix,
                       name);
    }
  int cause = errno;
  closedir (listing);
  return cause;
}

static bool
list_files (int dir, text_list *files)
{
  int cause = list_folder (dir, ".", "", files);
  if (!cause)
    cause = list_folder (dir, ARCHIVE_FOLDER, ARCHIVE_FOLDER "/", files);
  text_list_sort_unique (files);
  errno = cause;
  return cause == 0;
}

struct error *
origin_write (const struct origin *origin, int dir)
{
  CLEANUP (bytebuf_deinit) struct bytebuf text = { 0 };
  CLEANUP (text_list_deinit) text_list files = { 0 };
  if (!list_files (dir, &files))
    return error_errno ("cannot list what was written");
  bytebuf_printf (&text,
                  "source %s\nsize %" PRIu64 "\nmodified %jd.%09ld\n"
                  "content %016" PRIx64 "\nwriter " PACKAGE_STRING "\n%s"
                  "totals %" PRIu64 " %" PRIu64 " %.6f\n"
                  "program %016" PRIx64 "\n",
                  origin->source, origin->size, (intmax_t)origin->date.tv_sec,
                  origin->date.tv_nsec, origin->content, origin->options,
                  origin->totals.samples, origin->totals.calls,
                  origin->totals.seconds, origin->program);
  VECTOR_FOR_EACH (file, &files)
    bytebuf_printf (&text, "bytes %s\n", *file);
  bytebuf_text (&text, "end\n");
  return file_create (dir, ORIGIN_FILE, &text);
}

static bool
has_content (const text_list *files, const char *name)
{
  VECTOR_FOR_EACH (file, files)
    if (strcmp (strchr (*file, ' ') + 1, name) == 0)
      return **file != '0';
  return false;
}

/* Versions up to 3.0 recorded no sizes, but some files cannot be empty.  */
static bool
lacks_content (const struct origin *origin, const text_list *files)
{
  return !has_content (files, LOG_FILE) || !has_content (files, "map.xml")
         || (origin->totals.seconds > 0
             && !has_content (files, data_file_name (PACKET_CLOCK)))
         || (origin->totals.calls
             && !(has_content (files, data_file_name (PACKET_COUNTER))
                  && has_content (files, data_file_name (PACKET_FRAME))));
}

bool
origin_check_files (const struct origin *origin, int dir, bool *is_damaged)
{
  CLEANUP (text_list_deinit) text_list found = { 0 };
  if (!list_files (dir, &found))
    return false;
  /* Both lists are sorted.  */
  size_t matched = 0;
  VECTOR_FOR_EACH (file, &found)
    matched += matched < origin->files.count
               && strcmp (*file, origin->files.items[matched]) == 0;
  *is_damaged = !origin->is_whole
                || (origin->files.count ? matched < origin->files.count
                                        : lacks_content (origin, &found));
  return true;
}
