#include "batch/stored.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>

#include "base/hash.h"
#include "experiment/experiment.h"
#include "program/dwarf/debug_info.h"
#include "program/symbols.h"

#define END_LINE "end\n"

enum
{
  TEXT_LIMIT = 1 << 24
};

void
stored_deinit (struct stored *stored)
{
  free (stored->path);
  free (stored->source);
  free (stored->origin);
}

/* Return the text of the experiment's file NAME, or NULL with errno set.  */
static char *
read_text (const struct stored *stored, const char *name, struct stat *status)
{
  AUTO_FREE char *path = concat (stored->path, "/", name, NULL);
  AUTO_CLOSE int fd = open (path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
  if (fd < 0 || fstat (fd, status) != 0)
    return NULL;
  size_t size = min_u64 ((uint64_t)status->st_size, TEXT_LIMIT);
  char *text = xcalloc (size + 1, 1);
  if (file_read_at (fd, 0, text, size))
    return text;
  free (text);
  return NULL;
}

/* Return what follows KEY in TEXT, or NULL.  */
static const char *
after (const char *text, const char *key)
{
  const char *found = strstr (text, key);
  return found ? found + strlen (key) : NULL;
}

/* Add a checksum line for each file in FOLDER.  A name may hold any byte, so
   it goes into the hash.  Return the errno of a failure, or 0.  */
static int
list_folder (struct store *store, int dir, const char *folder,
             text_list *lines)
{
  int fd = openat (dir, folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  DIR *listing = fd < 0 ? NULL : fdopendir (fd);
  if (!listing)
    {
      cleanup_close (&fd);
      return errno == ENOENT ? 0 : errno;
    }
  int cause = 0;
  for (const struct dirent *entry; (entry = readdir (listing));)
    {
      const char *name = entry->d_name;
      if (strcmp (name, ".") == 0 || strcmp (name, "..") == 0
          || strcmp (name, ARCHIVE_FOLDER) == 0
          || strcmp (name, ORIGIN_FILE) == 0)
        continue;
      uint64_t hash = store_hash_file (store, fd, name);
      cause = hash ? cause : errno;
      text_list_add (lines, "file %016" PRIx64 "\n",
                     hash_bytes (hash, name, strlen (name)));
    }
  closedir (listing);
  return cause;
}

static bool
list_files (struct store *store, int dir, text_list *lines)
{
  int cause = list_folder (store, dir, ".", lines);
  int archive_cause = list_folder (store, dir, ARCHIVE_FOLDER, lines);
  text_list_sort_unique (lines);
  errno = cause ? cause : archive_cause;
  return errno == 0;
}

/* Files that were added since make no difference.  Both lists are sorted.  */
static bool
is_undamaged (const struct stored *stored)
{
  CLEANUP (text_list_deinit) text_list found = { 0 };
  AUTO_CLOSE int dir = open (stored->path, O_PATH | O_DIRECTORY);
  const char *lines = strstr (stored->origin, "\nfile ");
  struct stat log;
  /* Version 1.0 wrote no checksums.  */
  if (!lines++)
    return strstr (stored->origin, "\nwriter gp-gmon 1.")
           && fstatat (dir, LOG_FILE, &log, 0) == 0 && log.st_size > 0;
  list_files (stored->store, dir, &found);
  VECTOR_FOR_EACH (line, &found)
    if (has_prefix (lines, *line))
      lines += strlen (*line);
  return strcmp (lines, END_LINE) == 0;
}

static char *
size_and_date (const struct stat *status)
{
  return xasprintf ("\nsize %jd\nmodified %jd.%09ld\n",
                    (intmax_t)status->st_size, (intmax_t)status->st_mtime,
                    status->st_mtim.tv_nsec);
}

static bool
has_same_date (const struct stored *stored)
{
  AUTO_FREE char *lines = size_and_date (stored->status);
  return strstr (stored->origin, lines) != NULL;
}

/* Up to version 2.0, only a container's member had its content recorded.  */
static bool
is_same_run (const struct stored *stored)
{
  const char *content = after (stored->origin, "\ncontent ");
  return content ? strtoull (content, NULL, 16) == stored->content
                 : stored->status && has_same_date (stored);
}

/* Versions 1.0 and 2.0 recorded the totals only in a comment of the log.  */
static bool
has_other_totals (const struct stored *stored)
{
  struct stat status;
  AUTO_FREE char *log = read_text (stored, LOG_FILE, &status);
  const char *samples = log ? after (log, " and call counts (") : NULL;
  const char *calls = samples ? after (samples, " and ") : NULL;
  return calls
         && (strtoull (samples, NULL, 10) != stored->totals.samples
             || strtoull (calls, NULL, 10) != stored->totals.calls);
}

/* A copy of a profile has another date, a new run often has the same size, and
   a damaged origin says nothing.  */
static bool
may_be_same_run (const struct stored *stored)
{
  const char *size = after (stored->origin, "\nsize ");
  if (strstr (stored->origin, "\ncontent "))
    return is_same_run (stored);
  return !size || has_same_date (stored)
         || (strtoll (size, NULL, 10) == stored->status->st_size
             && !has_other_totals (stored));
}

bool
stored_can_stay (const struct stored *stored)
{
  return stored->exists && is_same_run (stored) && is_undamaged (stored);
}

static bool
has_file (const struct stored *stored, const char *name)
{
  AUTO_FREE char *path = concat (stored->path, "/", name, NULL);
  return access (path, F_OK) == 0;
}

static void
check_if_current (struct stored *stored)
{
  AUTO_FREE char *key = concat ("\n", stored->settings, "totals ", NULL);
  char *totals = (char *)after (stored->origin, key);
  stored->has_page
      = has_file (stored, PAGE_FILE) || has_file (stored, SUMMARY_FILE);
  stored->is_current = totals && (stored->has_page || !stored->needs_page)
                       && (!stored->status || has_same_date (stored))
                       && (!stored->content || is_same_run (stored))
                       && is_undamaged (stored);
  if (!stored->is_current)
    return;
  stored->totals.samples = strtoull (totals, &totals, 10);
  stored->totals.calls = strtoull (totals, &totals, 10);
  stored->totals.seconds = strtod (totals, NULL);
}

static struct error *
not_ours (const struct stored *stored, const char *cause)
{
  return error_advise (
      error_new ("%s: not replaced, because %s", stored->path, cause), NULL,
      "Move it away, and run the batch again");
}

struct error *
stored_inspect (struct stored *stored)
{
  stored->exists = stored->is_current = false;
  if (lstat (stored->path, &stored->folder) != 0)
    return errno == ENOENT ? NULL : error_errno ("%s", stored->path);
  if (!S_ISDIR (stored->folder.st_mode))
    return not_ours (stored, "no batch wrote it");
  free (stored->origin);
  struct stat status;
  stored->origin = read_text (stored, ORIGIN_FILE, &status);
  if (!stored->origin)
    return errno == ENOENT ? not_ours (stored, "no batch wrote it")
                           : error_errno ("%s/" ORIGIN_FILE, stored->path);

  /* A crash may have left the file empty or full of zeros.  */
  AUTO_FREE char *source = concat ("source ", stored->source, "\n", NULL);
  if (!has_prefix (stored->origin, source)
      && !has_prefix (source, stored->origin))
    return not_ours (stored, "it was made from another profile");
  stored->exists = true;
  check_if_current (stored);
  return NULL;
}

/* What an experiment has of a program or library.  It describes the whole
   file, however little of that is archived.  */
struct build
{
  uint64_t code; /* A hash; 0 if the code is not known.  */
  uint64_t functions;
  /* A hash of the build id, or else of the line tables; or a value below.  */
  uint64_t lines;
  bool is_complete; /* Whether no file with part of the DWARF was missing.  */
};

enum
{
  WITHOUT_LINES,
  LINES_WITHOUT_ID, /* In an experiment of version 1.0 or 2.0.  */
  LINES_THAT_DIFFER /* From those of the profile that is being converted.  */
};

typedef VECTOR (struct build) build_list;

static struct build
build_of (struct store *store, const struct image *image, bool has_lines)
{
  struct build build
      = { .code = store_hash_code (store, image),
          .lines = has_lines ? LINES_WITHOUT_ID : WITHOUT_LINES };
  /* A stand-in calls the gaps between functions "<static>".  */
  VECTOR_FOR_EACH (function, &image->functions)
    build.functions += *function->name != '<';
  if (has_lines && image->build_id)
    build.lines = hash_bytes (0, image->build_id, strlen (image->build_id));
  return build;
}

static struct build
build_of_module (struct store *store, const struct profile *profile,
                 uint32_t module)
{
  const struct line_table *lines = profile_line_table (profile, module);
  struct build build = build_of (store, profile->modules.items[module],
                                 lines && lines->files.count);
  if (lines && build.lines == LINES_WITHOUT_ID && lines->content)
    build.lines = lines->content;
  build.is_complete = lines && build.lines && !lines->is_incomplete;
  return build;
}

struct error *
stored_write_origin (const struct stored *stored,
                     const struct profile *profile, int dir)
{
  CLEANUP (bytebuf_deinit) struct bytebuf text = { 0 };
  CLEANUP (text_list_deinit) text_list checksums = { 0 };
  AUTO_FREE char *date = size_and_date (stored->status);
  bytebuf_printf (&text,
                  "source %s%scontent %016" PRIx64 "\n%stotals %" PRIu64
                  " %" PRIu64 " %.6f\n",
                  stored->source, date, stored->content, stored->settings,
                  stored->totals.samples, stored->totals.calls,
                  stored->totals.seconds);
  for (uint32_t i = 0; i < profile->modules.count; i++)
    {
      struct build build = build_of_module (stored->store, profile, i);
      struct error *err = image_check_unchanged (profile->modules.items[i]);
      if (err)
        return err;
      bytebuf_printf (&text, "build %" PRIx64 " %" PRIx64 " %" PRIx64 " %d\n",
                      build.code, build.functions, build.lines,
                      build.is_complete);
    }
  if (!list_files (stored->store, dir, &checksums))
    return error_errno ("cannot read back what was written");
  VECTOR_FOR_EACH (line, &checksums)
    bytebuf_text (&text, *line);
  bytebuf_text (&text, END_LINE);
  return file_create (dir, ORIGIN_FILE, &text);
}

/* Whether ROW, from an old experiment, is among the lines of CHAIN.  Versions
   differ in what they show for code that has no line.  */
static bool
row_agrees (const struct line_row *row, struct line_chain chain)
{
  if (!row || !chain.row || chain.row->line == row->line)
    return true;
  while (chain.call && chain.call->site.line != row->line)
    chain.call = chain.call->outer;
  return chain.call != NULL;
}

/* Whether the lines that OLD has for the samples in MODULE are still theirs.
   A new comment moves the lines, and leaves the code as it is.  With --inline,
   OLD has the lines of inlined calls, so only entries can be compared.  */
static bool
lines_agree (const struct stored *stored, const struct line_table *old,
             const struct profile *profile, uint32_t module)
{
  bool only_entries = strstr (stored->origin, "\ninline\n");
  uint64_t shift = old->image->sections.items->start
                   - profile->modules.items[module]->sections.items->start;
  for (stack_uid i = STACK_FIRST; i < uid_table_end (&profile->leaves); i++)
    {
      const struct frame *leaf = uid_table_frame (&profile->leaves, i);
      uint64_t address = leaf->address + shift;
      const struct function *function
          = image_function_at (old->image, address);
      if (leaf->module == module && function
          && (!only_entries || address == function->start)
          && !row_agrees (
              line_chain_at (line_table_function (old, function), address).row,
              profile_chain_at (profile, module, leaf->address, true)))
        return false;
    }
  return true;
}

static struct error *
add_archived_build (const struct stored *stored, const struct profile *profile,
                    const char *path, build_list *builds)
{
  CLEANUP (image_deinit) struct image image = { 0 };
  struct error *err = symbols_load (path, NULL, &image);
  if (err)
    return err;
  VECTOR_PUSH (builds, build_of (stored->store, &image,
                                 image.line_source != LINES_NONE));
  struct build *build = VECTOR_LAST (builds);
  if (!build->code || build->lines != LINES_WITHOUT_ID)
    return NULL;

  CLEANUP (debug_info_deinit) struct debug_info info = { 0 };
  CLEANUP (line_table_deinit) struct line_table lines = { 0 };
  CLEANUP (text_list_deinit) text_list warnings = { 0 };
  AUTO_VECTOR span_list spans = { 0 };
  if ((err = debug_info_init (&info, &image, DETAIL_LINES)))
    return err;
  image_list_spans (&image, &spans);
  debug_info_read (&info, &spans, &lines, &warnings);
  for (uint32_t i = 0; i < profile->modules.count; i++)
    if (store_hash_code (stored->store, profile->modules.items[i])
            == build->code
        && !lines_agree (stored, &lines, profile, i))
      build->lines = LINES_THAT_DIFFER;
  return NULL;
}

/* Versions 1.0 and 2.0 listed no builds, but archived each program's
   code.  1.0 added further objects with parts of that code.  */
static struct error *
read_archived_builds (const struct stored *stored,
                      const struct profile *profile, build_list *builds)
{
  AUTO_FREE char *folder = concat (stored->path, "/" ARCHIVE_FOLDER, NULL);
  DIR *listing = opendir (folder);
  if (!listing)
    return errno == ENOENT ? NULL : error_errno ("%s", folder);
  struct error *err = NULL;
  for (const struct dirent *entry; !err && (entry = readdir (listing));)
    {
      const char *name = entry->d_name;
      if (!archive_is_name (name) || strstr (name, ".plt_")
          || strstr (name, ".labels_") || strstr (name, ".unnamed_"))
        continue;
      AUTO_FREE char *path = concat (folder, "/", name, NULL);
      err = add_archived_build (stored, profile, path, builds);
      if (err && !err->is_from_system)
        {
          error_free (err);
          err = NULL;
        }
    }
  closedir (listing);
  return err;
}

static struct error *
read_builds (const struct stored *stored, const struct profile *profile,
             build_list *builds)
{
  for (char *at = stored->origin; (at = (char *)after (at, "\nbuild "));)
    {
      struct build build = { .code = strtoull (at, &at, 16) };
      build.functions = strtoull (at, &at, 16);
      build.lines = strtoull (at, &at, 16);
      build.is_complete = strtoull (at, &at, 16);
      VECTOR_PUSH (builds, build);
    }
  return builds->count ? NULL : read_archived_builds (stored, profile, builds);
}

/* Without its code, an experiment's program is known only if the file that the
   log names has not been touched since.  A crash may have left no log, and
   then there is nothing to lose.  */
static bool
names_program (const struct stored *stored, const struct image *program)
{
  struct stat status;
  AUTO_FREE char *log = read_text (stored, LOG_FILE, &status);
  if (log ? !*log : errno == ENOENT)
    return true;
  AUTO_FREE char *element = concat (">", program->path, "</process>", NULL);
  struct timespec changed = program->status.st_ctim, made = status.st_mtim;
  return log && strstr (log, element)
         && (changed.tv_sec != made.tv_sec ? changed.tv_sec < made.tv_sec
                                           : changed.tv_nsec <= made.tv_nsec);
}

/* Return how the modules of PROFILE fall short of OLD, or NULL.  */
static const char *
shortfall (const struct stored *stored, const struct profile *profile,
           struct build old)
{
  for (uint32_t i = 0; i < profile->modules.count; i++)
    {
      struct build new = build_of_module (stored->store, profile, i);
      if (new.code != old.code)
        continue;
      if ((old.lines && !new.lines) || old.is_complete > new.is_complete)
        return "it has source lines, and their debug information is gone";
      if (old.lines > LINES_WITHOUT_ID && new.lines != old.lines)
        return "its source lines are from another build";
      if (profile->modules.items[i]->stripped && new.functions < old.functions)
        return "it has symbols that are gone";
      return NULL;
    }
  return "it was made from another build";
}

static const char *
find_objection (const struct stored *stored, const struct profile *profile,
                build_list *builds)
{
  const struct image *program = profile->modules.items[0];
  uint64_t code = store_hash_code (stored->store, program);
  bool has_code = false;
  VECTOR_FOR_EACH (old, builds)
    has_code |= old->code != 0;
  if (code && !has_code && !names_program (stored, program))
    return "nothing in it shows which build it was made from";
  const char *objection = NULL;
  VECTOR_FOR_EACH (old, builds)
    {
      old->code = has_code ? old->code : code;
      if (old->code && !objection)
        objection = shortfall (stored, profile, *old);
    }
  return objection;
}

struct error *
stored_check_replacement (struct stored *stored, const struct profile *profile)
{
  if (!stored->exists || profile->modules.count == 0)
    return NULL;
  AUTO_VECTOR build_list builds = { 0 };
  struct error *err = read_builds (stored, profile, &builds);
  if (err)
    return err;
  const char *objection = find_objection (stored, profile, &builds);
  stored->is_same_build = !objection;
  if ((err = image_check_unchanged (profile->modules.items[0])) || !objection
      || !may_be_same_run (stored))
    return err;
  return error_advise (
      error_new ("%s: not made again from %s, because %s", stored->path,
                 profile->modules.items[0]->path, objection),
      NULL,
      "Name the folder of the original build with --exe-path, or move the "
      "experiment away");
}

/* Whether ENTRY, at the path NAME in the old experiment, is left behind.  The
   new one has its own objects, and the sources of another build would not
   match its lines.  */
static bool
is_obsolete (const struct stored *stored, const FTSENT *entry,
             const char *name)
{
  if (!has_prefix (name, ARCHIVE_FOLDER "/"))
    return strcmp (name, PAGE_FILE) == 0 || strcmp (name, SUMMARY_FILE) == 0
           || has_prefix (name, ".nfs");
  return archive_is_name (entry->fts_name)
         && (!stored->is_same_build || symbols_is_program (entry->fts_path));
}

/* Not every file system has hard links.  */
static struct error *
link_or_copy (const FTSENT *entry, const char *to)
{
  const struct stat *status = entry->fts_statp;
  if (linkat (AT_FDCWD, entry->fts_path, AT_FDCWD, to, 0) == 0
      || errno == EEXIST)
    return NULL;
  AUTO_CLOSE int fd
      = entry->fts_info == FTS_F ? open (entry->fts_path, O_RDONLY) : -1;
  if (fd < 0)
    return error_errno ("%s: cannot keep", entry->fts_path);
  struct file_part all = { .size = (uint64_t)status->st_size };
  return access (to, F_OK) == 0
             ? NULL
             : file_create_from (AT_FDCWD, to, &(file_part_list){ &all, 1, 1 },
                                 fd, status);
}

static struct error *
carry_entry (const struct stored *stored, const FTSENT *entry,
             const char *fresh)
{
  const char *rest = entry->fts_path + strlen (stored->path);
  AUTO_FREE char *to = concat (fresh, rest, NULL);
  errno = entry->fts_errno;
  if (errno
      || (entry->fts_info == FTS_D
          && mkdir (to, entry->fts_statp->st_mode | S_IRWXU) != 0
          && errno != EEXIST))
    return error_errno ("%s: cannot keep", entry->fts_path);
  if (S_ISDIR (entry->fts_statp->st_mode)
      || is_obsolete (stored, entry, rest + 1))
    return NULL;
  return link_or_copy (entry, to);
}

struct error *
stored_carry_over (const struct stored *stored, const char *fresh)
{
  FTS *walk = fts_open ((char *[]){ stored->path, NULL },
                        FTS_PHYSICAL | FTS_NOCHDIR, NULL);
  if (!walk)
    return error_errno ("%s", stored->path);
  struct error *err = NULL;
  for (const FTSENT *entry; !err && (errno = 0, entry = fts_read (walk));)
    err = carry_entry (stored, entry, fresh);
  if (!err && errno)
    err = error_errno ("%s", stored->path);
  fts_close (walk);

  struct stat now;
  if (!err
      && (lstat (stored->path, &now) != 0
          || !file_is_same (&now, &stored->folder)))
    err = error_advise (
        error_new ("%s: another process has replaced it", stored->path), NULL,
        "Run the batch again");
  return err;
}
