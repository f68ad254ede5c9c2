#include "symbols/dwarf_files.h"

#include <libiberty/hashtab.h>
#include <libiberty/safe-ctype.h>

#include "base/sort.h"

enum
{
  /* A few bytes of a table can name a long path.  */
  PATH_BYTES_LIMIT = 64 << 20
};

struct known_file
{
  const char *path;
  uint32_t index;
};

void
source_files_deinit (struct source_files *sources)
{
  if (sources->known)
    htab_delete (sources->known);
  free (sources->build_folders.items);
  free (sources->folders.items);
  free (sources->files.items);
}

static const char *
build_folder (struct source_files *sources, uint64_t table)
{
  build_folder_list *folders = &sources->build_folders;
  if (!sources->has_build_folders)
    dwarf_read_build_folders (sources->dwarf, folders);
  sources->has_build_folders = true;
  size_t rank = VECTOR_RANK (folders, table, table);
  return rank && folders->items[rank - 1].table == table
             ? folders->items[rank - 1].path
             : "";
}

/* Before DWARF 5, entry 0 is not stored, and an empty name ends the list.  */
static void
read_old_entries (struct source_files *sources, struct dwarf_unit *table,
                  file_entry_list *entries, const char *first)
{
  VECTOR_PUSH (entries, (struct file_entry){ .name = first });
  for (;;)
    {
      struct dwarf_value name = dwarf_read_value (table, DW_FORM_string);
      if (!*name.text)
        return;
      struct file_entry entry = { .name = dwarf_path (sources->dwarf, &name) };
      if (entries == &sources->files)
        {
          entry.folder = cursor_uleb128 (&table->in);
          cursor_uleb128 (&table->in); /* Date.  */
          cursor_uleb128 (&table->in); /* Size.  */
        }
      VECTOR_PUSH (entries, entry);
    }
}

static void
read_entries (struct source_files *sources, struct dwarf_unit *table,
              file_entry_list *entries)
{
  struct cursor *in = &table->in;
  uint64_t meanings[UINT8_MAX], forms[UINT8_MAX];
  unsigned fields = cursor_u8 (in);
  for (unsigned i = 0; i < fields; i++)
    {
      meanings[i] = cursor_uleb128 (in);
      forms[i] = cursor_uleb128 (in);
    }
  for (uint64_t left = cursor_uleb128 (in); left && fields && !in->overrun;
       left--)
    {
      struct file_entry entry = { .name = "" };
      for (unsigned i = 0; i < fields; i++)
        {
          struct dwarf_value value = dwarf_read_value (table, forms[i]);
          if (meanings[i] == DW_LNCT_path)
            entry.name = dwarf_path (sources->dwarf, &value);
          else if (meanings[i] == DW_LNCT_directory_index)
            entry.folder = value.number;
        }
      VECTOR_PUSH (entries, entry);
    }
}

void
source_files_read (struct source_files *sources, struct dwarf_unit *table)
{
  sources->folders.count = sources->files.count = 0;
  if (table->version >= 5)
    {
      read_entries (sources, table, &sources->folders);
      read_entries (sources, table, &sources->files);
    }
  else
    {
      read_old_entries (sources, table, &sources->folders,
                        build_folder (sources, table->offset));
      read_old_entries (sources, table, &sources->files, "");
    }
}

/* The program may have been built on Windows.  */
static bool
is_absolute (const char *path)
{
  return path[0] == '/' || path[0] == '\\'
         || (ISALPHA (path[0]) && path[1] == ':');
}

/* Put the current table's folder NUMBER before PATH, if that is relative.  */
static char *
prepend_folder (const struct source_files *sources, uint64_t number,
                char *path)
{
  const char *folder = number < sources->folders.count
                           ? sources->folders.items[number].name
                           : "";
  return *folder && !is_absolute (path)
             ? reconcat (path, folder, "/", path, NULL)
             : path;
}

static char *
full_path (const struct source_files *sources, const struct file_entry *file)
{
  char *path = prepend_folder (sources, file->folder, xstrdup (file->name));
  if (file->folder)
    path = prepend_folder (sources, 0, path);
  for (char *at = path; !sources->image->is_elf && (at = strchr (at, '\\'));)
    *at = '/';
  return path;
}

static hashval_t
hash_file (const void *file)
{
  return htab_hash_string (((const struct known_file *)file)->path);
}

static int
same_file (const void *a, const void *b)
{
  return strcmp (((const struct known_file *)a)->path,
                 ((const struct known_file *)b)->path)
         == 0;
}

/* Take over PATH.  */
static uint32_t
intern (struct source_files *sources, char *path)
{
  text_list *files = &sources->image->lines.files;
  struct known_file file = { path, (uint32_t)files->count };
  if (!sources->known)
    sources->known
        = htab_create_alloc (64, hash_file, same_file, free, xcalloc, free);
  void **slot = htab_find_slot (sources->known, &file, INSERT);
  if (*slot)
    free (path);
  else
    {
      *slot = xmemdup (&file, sizeof file, sizeof file);
      sources->path_bytes += strlen (path);
      VECTOR_PUSH (files, path);
    }
  return ((struct known_file *)*slot)->index;
}

uint32_t
source_files_index (struct source_files *sources, uint64_t number)
{
  if (number >= sources->files.count)
    return NO_FILE;
  struct file_entry *file = &sources->files.items[number];
  if (!file->looked_up)
    file->index = *file->name && sources->path_bytes < PATH_BYTES_LIMIT
                      ? intern (sources, full_path (sources, file))
                      : NO_FILE;
  file->looked_up = true;
  return file->index;
}
