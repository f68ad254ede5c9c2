/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "input/input.h"

#include "base/content.h"
#include "base/stream.h"
#include "input/reader.h"

enum
{
  SHORTEST_BUILD_ID = 16
};

/* A stricter signature comes before one that it overlaps.  */
static const struct input_format *const formats[]
    = { &report_format, &ld_profile_format, &gnu_format,    &ktrace_format,
        &watcom_format, &bsd_format,        &old_bsd_format };

static const struct input_format *
format_named (const char *name)
{
  for (size_t i = 0; i < ARRAY_SIZE (formats); i++)
    for (const char *const *each = formats[i]->names; *each; each++)
      if (strcmp (*each, name) == 0)
        return formats[i];
  return NULL;
}

static const struct input_format *
format_of (struct cursor file)
{
  for (size_t i = 0; i < ARRAY_SIZE (formats); i++)
    if (formats[i]->has_signature (file))
      return formats[i];
  return NULL;
}

struct error *
input_check_format (const char *name)
{
  if (format_named (name))
    return NULL;
  AUTO_FREE char *choices = xstrdup ("");
  for (size_t i = 0; i < ARRAY_SIZE (formats); i++)
    for (const char *const *each = formats[i]->names; *each; each++)
      choices = reconcat (choices, choices, *choices ? ", " : "", *each, NULL);
  return error_new ("unknown format '%s'; the formats are %s", name, choices);
}

/* Return the name of FILE's format if it is known but not supported.  */
static const char *
unsupported_format (struct cursor file)
{
  uint32_t magic = cursor_u32 (&file);
  uint16_t version = cursor_u16 (&file);
  bool has_version = version == 1 || version == 1 << 8;
  for (int order = 0; order < 2; order++, magic = __builtin_bswap32 (magic))
    if ((magic | 1) == 0xBEEFBABF)
      return "Apple's gmon format";
    /* Text may start with "PROF" too, but not with a small version.  */
    else if (magic == 0x50524F46 && has_version)
      return "the format of Solaris's own gprof";
  return NULL;
}

/* Say what FILE is instead of a profile that can be read.  */
static struct error *
explain_unknown_format (struct cursor file)
{
  if (file.size == 0)
    return error_advise (
        error_new ("the file is empty: a program writes its profile when it "
                   "exits normally, and needs room on the disk"),
        "Check both, and run it again", NULL);
  if (starts_with (file, ELFMAG, SELFMAG) || starts_with (file, "MZ", 2))
    return error_advise (error_new ("this is an executable, not a profile"),
                         "Check whether the operands are swapped", NULL);
  if (unsupported_format (file))
    return error_advise (
        error_new ("this profile is in %s, which is not supported",
                   unsupported_format (file)),
        "Convert gprof's text report of it instead", NULL);
  if (stream_is_container (&(struct bytebuf){
          .data = (unsigned char *)file.data, .size = file.size }))
    return error_advise (error_new ("this is a tar or zip file"),
                         "Convert the profiles in it with --batch", NULL);
  if (!memchr (file.data, '\0', file.size) || text_is_utf16 (file))
    return error_advise (error_new ("not a profile: it is text, but has no "
                                    "flat profile or call graph of gprof"),
                         "Give a gmon.out, or a report whose table has its "
                         "heading and at least one row",
                         NULL);
  return error_advise (
      error_new ("not a profile in any known format"),
      "Give the gmon.out that a program built with -pg writes when it exits",
      NULL);
}

static struct error *
read_file (struct cursor file, struct reading *reading)
{
  const char *forced = reading->hints.format;
  const struct input_format *found = format_of (file);
  const struct input_format *format = forced ? format_named (forced) : found;
  if (format
      && (format == found
          || (format->can_be_forced && format->can_be_forced (file))))
    return format->read (file, reading);
  if (!found)
    return explain_unknown_format (file);
  return error_advise (error_new ("not in the format '%s'; it looks like '%s'",
                                  forced, found->names[0]),
                       "Leave out --format", NULL);
}

/* Undo what a writer in Windows' text mode did.  Return false if some line
   feed has no carriage return, so that the file cannot be of that kind.  */
static bool
undo_text_mode (struct cursor file, struct bytebuf *out)
{
  const unsigned char *rest = file.data, *end = file.data + file.size;
  for (const unsigned char *feed;
       rest < end && (feed = memchr (rest, '\n', (size_t)(end - rest)));
       rest = feed + 1)
    {
      if (feed == rest || feed[-1] != '\r')
        return false;
      bytebuf_bytes (out, rest, (size_t)(feed - rest));
      out->data[out->size - 1] = '\n';
    }
  if (rest == file.data)
    return false;
  bytebuf_bytes (out, rest, (size_t)(end - rest));
  return true;
}

/* OpenOCD 0.12 on Windows writes in text mode.  */
static struct error *
read_in_either_mode (struct cursor file, struct reading *reading)
{
  CLEANUP (bytebuf_deinit) struct bytebuf binary = { 0 };
  struct error *err = read_file (file, reading);
  if (!err || !gnu_format.has_signature (file)
      || !undo_text_mode (file, &binary))
    return err;
  recording_list_deinit (&reading->recordings);
  *reading = (struct reading){ .hints = reading->hints };
  struct error *second = read_file (
      (struct cursor){ .data = binary.data, .size = binary.size }, reading);
  error_free (second ? second : err);
  return second ? err : NULL;
}

static void
warn_of_missing_rate (struct recording *recording)
{
  bool is_missing = false;
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    is_missing |= histogram->rate == 0 && histogram->bins.count
                  && strcmp (histogram->dimension, "seconds") == 0;
  if (is_missing)
    text_list_add (
        &recording->warnings,
        "The file states no sampling rate, so its samples are shown "
        "as a counter and not as time. Give the rate with --rate.");
}

struct error *
input_parse (const unsigned char *data, size_t size,
             const struct input_hints *hints, recording_list *recordings)
{
  struct reading reading = { .hints = *hints };
  struct error *err = read_in_either_mode (
      (struct cursor){ .data = data, .size = size }, &reading);
  VECTOR_FOR_EACH (recording, &reading.recordings)
    if (!err && !(err = totals_add (&(struct totals){ 0 }, recording)))
      {
        recording_normalise (recording);
        warn_of_missing_rate (recording);
      }
  if (!err)
    {
      VECTOR_APPEND (recordings, &reading.recordings);
      reading.recordings.count = 0;
    }
  recording_list_deinit (&reading.recordings);
  return err;
}

bool
input_has_signature (const struct bytebuf *head)
{
  struct cursor start = { .data = head->data, .size = head->size };
  return format_of (start) || unsupported_format (start);
}

bool
input_confirms_signature (const char *path, const struct bytebuf *head)
{
  const struct input_format *format
      = format_of ((struct cursor){ .data = head->data, .size = head->size });
  if (!format || !format->confirms_signature)
    return true;

  /* What was read before a fault still counts.  */
  CLEANUP (bytebuf_deinit) struct bytebuf content = { 0 };
  struct stat status;
  error_free (content_read (path, path, &content, &status));
  return content.size == 0
         || format->confirms_signature (
             (struct cursor){ .data = content.data, .size = content.size });
}

bool
input_is_profile (const char *path)
{
  CLEANUP (bytebuf_deinit) struct bytebuf head = { 0 };
  return content_peek (path, SIGNATURE_SIZE, &head)
         && ((input_has_signature (&head)
              && input_confirms_signature (path, &head))
             || report_is_file (path));
}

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
