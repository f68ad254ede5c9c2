/* The source files that line tables name, gathered into one list.  */

#ifndef GP_GMON_SYMBOLS_DWARF_FILES_H
#define GP_GMON_SYMBOLS_DWARF_FILES_H

#include "model/image.h"
#include "symbols/dwarf_data.h"

#define NO_FILE UINT32_MAX

struct file_entry
{
  const char *name;
  uint64_t folder;
  bool looked_up;
  uint32_t index; /* In the image's list, or NO_FILE.  */
};

typedef VECTOR (struct file_entry) file_entry_list;

/* Set DWARF and IMAGE, and leave the rest zero.  */
struct source_files
{
  struct dwarf *dwarf;
  struct image *image;
  struct htab *known;
  uint64_t path_bytes;
  bool has_build_folders;
  build_folder_list build_folders;
  file_entry_list folders, files; /* Of the current table.  */
};

void source_files_deinit (struct source_files *sources);

/* Read the folders and files with which TABLE's header ends.  */
void source_files_read (struct source_files *sources,
                        struct dwarf_unit *table);

/* Return the index in the image's list of that table's file NUMBER, adding
   it if need be, or NO_FILE.  */
uint32_t source_files_index (struct source_files *sources, uint64_t number);

#endif
