#include "input/profile_file.h"

#include <errno.h>

#include "base/content.h"

enum
{
  SHORTEST_BUILD_ID = 16
};

struct parsed_profile
{
  struct target target;
  recording_list recordings;
};

struct error *
profile_file_read (struct profile_file *file, const char *source,
                   const char *path, const struct input_hints *hints)
{
  *file = (struct profile_file){ .path = path, .hints = *hints };
  struct error *err = content_read (source, path, &file->bytes, &file->status);
  if (!err && S_ISREG (file->status.st_mode))
    file->date = file->status.st_mtime;
  if (err && strstr (lbasename (path), "gmon") && access (source, F_OK) != 0
      && errno == ENOENT)
    error_append (err, ". A program writes its profile if it was linked with "
                       "-pg and ends by exit or by returning from main, not "
                       "by a signal, _exit or exec. It writes into the folder "
                       "that it is in by then, under the name in "
                       "GMON_OUT_PREFIX if that is set");
  return err;
}

void
profile_file_deinit (struct profile_file *file)
{
  VECTOR_FOR_EACH (parsed, &file->parsed)
    {
      recording_list_deinit (&(*parsed)->recordings);
      free (*parsed);
    }
  free (file->parsed.items);
  bytebuf_deinit (&file->bytes);
}

/* eu-stackprof calls its files gmon.BUILD-ID.out.  */
static void
read_build_id (const char *path, struct recording *recording)
{
  const char *name = lbasename (path);
  if (strcmp (recording->format, "stackprof") != 0
      || !has_prefix (name, "gmon."))
    return;
  name += strlen ("gmon.");
  size_t digits = strspn (name, "0123456789abcdef");
  if (digits >= SHORTEST_BUILD_ID && digits < BUILD_ID_SIZE
      && has_prefix (name + digits, ".out"))
    memcpy (recording->build_id, name, digits);
}

struct error *
profile_file_parse (struct profile_file *file, const struct image *program,
                    recording_list **recordings)
{
  file->hints.target = program ? program->target : (struct target){ 0 };
  VECTOR_FOR_EACH (parsed, &file->parsed)
    if (target_equals (&(*parsed)->target, &file->hints.target))
      {
        *recordings = &(*parsed)->recordings;
        return NULL;
      }

  struct parsed_profile fresh = { .target = file->hints.target };
  struct error *err = input_parse (file->bytes.data, file->bytes.size,
                                   &file->hints, &fresh.recordings);
  if (err)
    return error_advise (error_wrap (err, "%s", file->path),
                         "If it is the right file, copy it again, or run the "
                         "program again to get a new one",
                         NULL);
  VECTOR_FOR_EACH (recording, &fresh.recordings)
    {
      if (!recording->date)
        recording->date = file->date;
      read_build_id (file->path, recording);
    }
  VECTOR_PUSH (&file->parsed, xmemdup (&fresh, sizeof fresh, sizeof fresh));
  *recordings = &(*VECTOR_LAST (&file->parsed))->recordings;
  return NULL;
}
