#include "experiment/checksums.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>

#include "base/hash.h"
#include "base/text.h"
#include "experiment/experiment.h"

#define END_LINE "end\n"

/* A name may hold any byte, so it goes into the hash.  Return false, with
   errno set, if a file cannot be read.  */
static bool
list_folder (struct store *store, int dir, const char *folder,
             text_list *lines)
{
  int fd = openat (dir, folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  DIR *listing = fd < 0 ? NULL : fdopendir (fd);
  if (!listing)
    {
      cleanup_close (&fd);
      return false;
    }
  bool is_read = true;
  for (const struct dirent *entry; (entry = readdir (listing));)
    {
      const char *name = entry->d_name;
      if (strcmp (name, ".") == 0 || strcmp (name, "..") == 0
          || strcmp (name, ARCHIVE_FOLDER) == 0
          || strcmp (name, ORIGIN_FILE) == 0)
        continue;
      uint64_t hash = store_hash_file (store, fd, name);
      is_read &= hash != 0;
      text_list_add (lines, "file %016" PRIx64 "\n",
                     hash_bytes (hash, name, strlen (name)));
    }
  closedir (listing);
  return is_read;
}

static bool
list_files (struct store *store, int dir, text_list *lines)
{
  bool is_read = list_folder (store, dir, ".", lines);
  if (faccessat (dir, ARCHIVE_FOLDER, F_OK, 0) == 0)
    is_read &= list_folder (store, dir, ARCHIVE_FOLDER, lines);
  text_list_sort_unique (lines);
  return is_read;
}

struct error *
checksums_write (struct store *store, int dir, struct bytebuf *out)
{
  CLEANUP (text_list_deinit) text_list lines = { 0 };
  if (!list_files (store, dir, &lines))
    return error_errno ("cannot read back what was written");
  VECTOR_FOR_EACH (line, &lines)
    bytebuf_text (out, *line);
  bytebuf_text (out, END_LINE);
  return NULL;
}

/* Both lists are sorted.  */
bool
checksums_hold (struct store *store, int dir, const char *lines)
{
  CLEANUP (text_list_deinit) text_list found = { 0 };
  list_files (store, dir, &found);
  VECTOR_FOR_EACH (line, &found)
    if (has_prefix (lines, *line))
      lines += strlen (*line);
  return strcmp (lines, END_LINE) == 0;
}
