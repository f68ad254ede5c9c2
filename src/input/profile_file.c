#include "input/profile_file.h"

#include "base/content.h"

enum
{
  SHORTEST_BUILD_ID = 16
};

struct error *
profile_file_read (struct profile_file *file, const char *source,
                   const char *path, const struct input_hints *hints)
{
  *file = (struct profile_file){ .path = path, .hints = *hints };
  struct error *err = content_read (source, path, &file->bytes, &file->status);
  if (!err && S_ISREG (file->status.st_mode))
    file->date = file->status.st_mtime;
  return err;
}

void
profile_file_deinit (struct profile_file *file)
{
  VECTOR_FOR_EACH (parsed, &file->parsed.entries)
    {
      recording_list_deinit ((*parsed)->value);
      free ((*parsed)->value);
    }
  map_deinit (&file->parsed);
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
  const struct target *target = &file->hints.target;
  const unsigned key[] = { target->machine, target->word_size,
                           target->big_endian, target->system };
  struct map_entry *entry = map_insert (&file->parsed, key, sizeof key);
  if (!entry->value)
    entry->value = XCNEW (recording_list);
  *recordings = entry->value;
  if ((*recordings)->count)
    return NULL;

  struct error *err = input_parse (file->bytes.data, file->bytes.size,
                                   &file->hints, *recordings);
  if (err)
    return error_advise (error_wrap (err, "%s", file->path),
                         "If it is the right file, copy it again, or run the "
                         "program again to get a new one",
                         NULL);
  VECTOR_FOR_EACH (recording, *recordings)
    {
      if (!recording->date)
        recording->date = file->date;
      read_build_id (file->path, recording);
    }
  return NULL;
}
