/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Chooses the source files to store in an experiment or a page.  */

#include "convert/steps.h"

#include <limits.h>
#include <nettle/md5.h>
#include <nettle/version.h>

#include "base/file.h"
#include "base/path.h"

enum
{
  /* Leaves room for what is added to a name in the archive and for sharing. */
  BASE_NAME_LIMIT = NAME_MAX - 64
};

struct choice
{
  text_list stored, changed, missing;
};

static void
choice_deinit (struct choice *choice)
{
  text_list_deinit (&choice->stored);
  text_list_deinit (&choice->changed);
  text_list_deinit (&choice->missing);
}

static bool
is_later (struct timespec a, struct timespec b)
{
  return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Copying a program makes it look newer, so its debug file and the profile
   also limit the time of the build.  */
static bool
is_after_build (const struct profile *profile, const struct image *image,
                const struct stat *status)
{
  return is_later (status->st_mtim, image->status.st_mtim)
         || (image->symbols_path
             && is_later (status->st_mtim, image->symbols_status.st_mtim))
         || (profile->date && status->st_mtime > profile->date);
}

/* The GNU assembler stores a digest with its bytes reversed.  */
static bool
is_same_digest (const unsigned char *md5, const unsigned char *recorded)
{
  bool is_reversed = true;
  for (size_t i = 0; i < MD5_SIZE; i++)
    is_reversed &= md5[i] == recorded[MD5_SIZE - 1 - i];
  return is_reversed || memcmp (md5, recorded, MD5_SIZE) == 0;
}

static bool
read_digest (const char *file, unsigned char *md5)
{
  unsigned char piece[BUFSIZ];
  struct md5_ctx state;
  md5_init (&state);
  AUTO_CLOSE int fd = open (file, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  ssize_t size = -1;
  while (fd >= 0 && (size = read (fd, piece, sizeof piece)) > 0)
    md5_update (&state, (size_t)size, piece);
#if NETTLE_VERSION_MAJOR < 4
  md5_digest (&state, MD5_SIZE, md5);
#else
  md5_digest (&state, md5);
#endif
  return size == 0;
}

enum source_state
{
  SOURCE_UNCHANGED,
  SOURCE_CHANGED,
  SOURCE_UNREADABLE
};

/* FILE holds the source with this NUMBER in the program's TABLE.  The
   compiler's digests decide if there are any, and otherwise the dates do.  */
static enum source_state
check_source (const struct profile *profile, const struct line_table *table,
              uint32_t number, const char *file, const struct stat *status)
{
  unsigned char md5[MD5_SIZE];
  bool has_digest = false;
  VECTOR_FOR_EACH (digest, &table->digests)
    if (digest->file == number)
      {
        if (!has_digest && !read_digest (file, md5))
          return SOURCE_UNREADABLE;
        has_digest = true;
        if (!is_same_digest (md5, digest->md5))
          return SOURCE_CHANGED;
      }
  return !has_digest && is_after_build (profile, table->image, status)
             ? SOURCE_CHANGED
             : SOURCE_UNCHANGED;
}

/* A relative path counts from the folder of the build, which is not recorded.
   That may be the program's folder, or the current one if the program is under
   it.  Any other would be a guess.  The caller frees the result.  */
static char *
locate (const struct image *image, const char *path)
{
  if (*path == '/')
    return xstrdup (path);
  AUTO_FREE char *program = lrealpath (image->path);
  AUTO_FREE char *folder = path_folder (program);
  AUTO_FREE char *current = lrealpath (".");
  AUTO_FREE char *beside = concat (folder, "/", path, NULL);
  return xstrdup (access (beside, F_OK) != 0
                          && path_is_inside (program, current)
                      ? path
                      : beside);
}

/* Sources are often kept private by a folder above them, and not by their own
   mode.  Take from READERS those who cannot reach PATH.  */
static void
restrict_to_folders (const char *path, struct stat *readers)
{
  AUTO_FREE char *real = lrealpath (path);
  for (char *slash; (slash = strrchr (real, '/')) && slash > real;)
    {
      struct stat folder;
      *slash = '\0';
      if (stat (real, &folder) != 0)
        folder = (struct stat){ 0 };
      if (folder.st_mode & S_IXOTH && folder.st_mode & S_IXGRP)
        continue;
      readers->st_mode
          &= folder.st_mode & S_IXGRP && folder.st_gid == readers->st_gid
                 ? S_IRWXU | S_IRWXG
                 : S_IRWXU;
    }
}

static void
add_source (struct profile *profile, struct source_file source)
{
  source.readers = source.status;
  restrict_to_folders (source.file, &source.readers);
  if (!profile->sources.count)
    profile->source_readers = source.readers;
  file_restrict_readers (&profile->source_readers, &source.readers);
  VECTOR_PUSH (&profile->sources, source);
}

static bool
is_readable (struct source_file *source)
{
  return stat (source->file, &source->status) == 0
         && S_ISREG (source->status.st_mode)
         && access (source->file, R_OK) == 0;
}

/* Choose the file with this NUMBER in the program's TABLE.  */
static void
choose_file (struct profile *profile, const struct line_table *table,
             uint32_t number, struct choice *choice)
{
  const char *path = table->files.items[number];
  struct source_file source
      = { .path = path,
          .file = arena_keep (&profile->arena, locate (table->image, path)) };
  enum source_state state = SOURCE_UNREADABLE;
  if (is_readable (&source) && strlen (lbasename (path)) <= BASE_NAME_LIMIT)
    state = check_source (profile, table, number, source.file, &source.status);
  if (state != SOURCE_UNCHANGED)
    text_list_add (state == SOURCE_CHANGED ? &choice->changed
                                           : &choice->missing,
                   "%s", path);
  else if (!text_list_has (&choice->stored, path))
    {
      text_list_add (&choice->stored, "%s", path);
      add_source (profile, source);
    }
}

static void
choose_for_module (struct profile *profile, uint32_t module,
                   struct choice *choice)
{
  const struct line_table *table = profile_line_table (profile, module);
  const struct line_table *program = table->program ? table->program : table;
  AUTO_FREE bool *seen = XCNEWVEC (bool, table->files.count);
  AUTO_VECTOR span_list spans = { 0 };
  profile_used_spans (profile, module, &spans);
  VECTOR_FOR_EACH (span, &spans)
    {
      if (!span->function)
        continue;
      for (struct line_walk walk = line_table_walk (table, span->function);
           line_walk_next (&walk);)
        {
          const struct line_row *row
              = line_chain_shown (table, walk.lines, walk.chain);
          if (row && !seen[row->file])
            {
              seen[row->file] = true;
              choose_file (profile, program, row->file, choice);
            }
        }
    }
}

static void
warn (text_list *paths, const char *cause, text_list *warnings)
{
  text_list_sort_unique (paths);
  if (!paths->count)
    return;
  AUTO_FREE char *names = text_list_abridge (paths);
  text_list_add (warnings, "Not stored: %zu source file%s that %s: %s.",
                 paths->count, plural (paths->count), cause, names);
}

void
sources_choose (struct profile *profile, text_list *warnings)
{
  CLEANUP (choice_deinit) struct choice choice = { 0 };
  for (uint32_t module = 0; module < profile->modules.count; module++)
    if (profile_line_table (profile, module))
      choose_for_module (profile, module, &choice);
  warn (&choice.changed, "changed after the build", warnings);
  warn (&choice.missing, "cannot be read", warnings);
  if (!choice.stored.count && !choice.changed.count && !choice.missing.count)
    text_list_add (
        warnings, "No sources are stored, because the functions that ran have "
                  "no lines. They need the information that -g adds to a "
                  "program, or its debug file.");
}
