/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "program/wlink_map.h"

#include <fnmatch.h>

#include "base/ascii.h"
#include "base/sort.h"

#define BLANKS " \t"

struct map_reader
{
  struct image *image;
  label_list *labels;
  VECTOR (struct section) segments; /* Those of code.  */
  bool is_segmented, is_dos;
};

bool
wlink_is_map (const void *head, size_t size)
{
  char start[64] = "";
  if (size)
    memcpy (start, head, min_u64 (size, sizeof start - 1));
  return strcasestr (start, "Watcom Linker");
}

/* Read OFFSET or SEGMENT:OFFSET as a linear address.  Return its end.  */
static char *
read_map_address (struct map_reader *reader, char *text, uint64_t *address)
{
  size_t digits = strspn (text, "0123456789abcdefABCDEF");
  char *end = text + digits;
  *address = strtoull (text, NULL, 16);
  if (digits == 4 && *end == ':' && is_xdigit (end[1]))
    {
      reader->is_segmented = true;
      *address = *address * 16 + (uint32_t)strtoull (end + 1, &end, 16);
    }
  else if (digits != 8)
    return NULL;
  return end;
}

/* NAME CLASS [GROUP] ADDRESS SIZE.  */
static bool
read_segment (struct map_reader *reader, char *line)
{
  char *words[5], *rest;
  size_t count = 0;
  for (; count < ARRAY_SIZE (words)
         && (words[count] = strtok_r (count ? NULL : line, BLANKS, &rest));
       count++)
    ;
  if (count < 2 || fnmatch ("*CODE", words[1], FNM_CASEFOLD) != 0)
    return true;
  struct section code = { .file_offset = NO_ADDRESS };
  if (count < 4 || !read_map_address (reader, words[count - 2], &code.start)
      || !read_map_address (reader, words[count - 1], &code.end))
    return false;
  code.end += code.start;
  if (code.end > code.start)
    VECTOR_PUSH (&reader->segments, code);
  return true;
}

/* ADDRESS[FLAG] NAME.  The other lines are headings and names of modules.  */
static bool
read_map_symbol (struct map_reader *reader, char *line)
{
  struct label label = { .rank = LABEL_GLOBAL };
  char *flag = read_map_address (reader, line, &label.address);
  if (has_prefix (line, "s = "))
    reader->image->lacks_statics = false;
  if (!flag)
    return !is_digit (*line);
  if (!*flag || !strchr ("*+s" BLANKS, *flag))
    return false;
  label.name = flag + 1 + strspn (flag + 1, BLANKS);
  /* The 8087 emulator's fix-ups are constants that look like addresses.  */
  if (*label.name && fnmatch ("F[IJ]?RQQ", label.name, 0) != 0)
    VECTOR_PUSH (reader->labels, label);
  return *label.name != '\0';
}

static bool
read_map_heading (struct map_reader *reader, char *line)
{
  static const char program[] = "Executable Image:";
  if (has_prefix (line, program))
    {
      line += strlen (program);
      reader->image->mapped_program
          = dos_lbasename (line + strspn (line, BLANKS));
    }
  reader->is_dos |= strcmp (line, "creating a DOS executable") == 0;
  return true;
}

static struct error *
use_segments (struct map_reader *reader, const char *path)
{
  struct image *image = reader->image;
  if (reader->is_segmented && !reader->is_dos)
    return error_advise (error_new ("%s: a map with segmented addresses is "
                                    "supported only for a real-mode DOS .exe",
                                    path),
                         "Give the program itself, with its debug information",
                         NULL);
  if (reader->is_dos && image->is_open)
    return error_new ("%s: this is the map of a DOS program, and %s is none",
                      path, image->path);
  if (reader->is_dos)
    image->target.system = SYSTEM_DOS;
  VECTOR_SORT (&reader->segments, start);
  for (size_t i = 0; !image->is_open && i < reader->segments.count; i++)
    {
      struct section code = reader->segments.items[i];
      if (i && code.start < reader->segments.items[i - 1].end)
        return error_advise (
            error_new ("%s: two segments of code share addresses, and "
                       "overlays are not supported",
                       path),
            "Link the program without overlays, and sample it again", NULL);
      code.number = (unsigned)i + 1;
      VECTOR_PUSH (&image->sections, code);
    }
  return NULL;
}

struct error *
wlink_read_map (const char *path, char *text, struct image *image,
                label_list *labels)
{
  struct map_reader reader = { .image = image, .labels = labels };
  bool (*read_row) (struct map_reader *, char *) = read_map_heading;
  struct error *err = NULL;
  image->lacks_statics = true;
  for (size_t number = 1; !err && *text; number++)
    {
      char *line = text_take_line (&text);
      /* Each table but those of OPTION MAPLINES has its title in a box.  */
      if (*line == '|' || has_prefix (line, "Line numbers for "))
        read_row = strstr (line, "|   Segments ") ? read_segment
                   : strstr (line, "Memory Map")  ? read_map_symbol
                                                  : NULL;
      else if (read_row && !read_row (&reader, line))
        err = error_new ("%s: line %zu of the map is damaged", path, number);
    }
  if (!err)
    err = use_segments (&reader, path);
  free (reader.segments.items);
  return err;
}

char *
wlink_map_name (const char *program)
{
  const char *dot = strrchr (lbasename (program), '.');
  size_t stem = dot ? (size_t)(dot - program) : strlen (program);
  return xasprintf ("%.*s.map", (int)stem, program);
}
