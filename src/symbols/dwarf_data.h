/* What the readers of DWARF share: its sections, units and values.  */

#ifndef GP_GMON_SYMBOLS_DWARF_DATA_H
#define GP_GMON_SYMBOLS_DWARF_DATA_H

#include "base/dwarf.h"
#include "base/error.h"

enum dwarf_section
{
  DEBUG_LINE,
  DEBUG_LINE_STR,
  DEBUG_STR,
  DEBUG_INFO,
  DEBUG_ABBREV,
  DEBUG_SECTION_COUNT
};

/* Sections are read when they are first needed, since most line tables can do
   without the largest.  */
struct dwarf
{
  const struct object *object; /* NULL if SECTIONS are all given.  */
  struct cursor sections[DEBUG_SECTION_COUNT];
  bool tried[DEBUG_SECTION_COUNT];
  struct error *error; /* The first failure to read one.  */
};

void dwarf_deinit (struct dwarf *dwarf);

/* Return a section, which is empty if it is absent or cannot be read.  */
struct cursor dwarf_section (struct dwarf *dwarf, enum dwarf_section which);

/* A compilation unit or a line table.  IN ends where the unit does.  */
struct dwarf_unit
{
  struct cursor in;
  uint64_t offset;
  unsigned version, offset_size;
};

/* Step over the next unit of SECTION, and start UNIT just after its version
   number.  Fail if no whole unit is left.  */
bool dwarf_next_unit (struct cursor *section, struct dwarf_unit *unit);

struct dwarf_value
{
  uint64_t form, number;
  const char *text; /* For DW_FORM_string.  */
};

/* Read a value.  A form that has no place in a unit's own attributes or in a
   line table's header ends the unit with an overrun.  */
struct dwarf_value dwarf_read_value (struct dwarf_unit *unit, uint64_t form);

/* Return the path that VALUE holds, or "" if it is out of reach or longer
   than any path.  It lives as long as DWARF.  */
const char *dwarf_path (struct dwarf *dwarf, const struct dwarf_value *value);

/* The folder in which the code of the line table at TABLE was compiled.  */
struct build_folder
{
  uint64_t table;
  const char *path;
};

typedef VECTOR (struct build_folder) build_folder_list;

/* List those folders, sorted by table.  */
void dwarf_read_build_folders (struct dwarf *dwarf,
                               build_folder_list *folders);

#endif
