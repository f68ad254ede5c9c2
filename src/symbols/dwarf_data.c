#include "symbols/dwarf_data.h"

#include <limits.h>

#include "base/sort.h"
#include "symbols/object.h"

enum
{
  /* Units may share abbreviations, which are found by scanning.  This bounds
     the bytes scanned, for each byte of the two sections.  */
  SCAN_ALLOWANCE = 64
};

void
dwarf_deinit (struct dwarf *dwarf)
{
  for (size_t i = 0; dwarf->object && i < DEBUG_SECTION_COUNT; i++)
    contents_deinit (&dwarf->sections[i]);
}

struct cursor
dwarf_section (struct dwarf *dwarf, enum dwarf_section which)
{
  static const char *const names[DEBUG_SECTION_COUNT]
      = { ".debug_line", ".debug_line_str", ".debug_str", ".debug_info",
          ".debug_abbrev" };
  if (dwarf->object && !dwarf->tried[which] && !dwarf->error)
    dwarf->error = object_read_section (dwarf->object, names[which],
                                        &dwarf->sections[which]);
  dwarf->tried[which] = true;
  return dwarf->sections[which];
}

bool
dwarf_next_unit (struct cursor *section, struct dwarf_unit *unit)
{
  unit->offset = section->offset;
  uint64_t length = cursor_u32 (section);
  unit->offset_size = length == UINT32_MAX ? 8 : 4;
  if (unit->offset_size == 8)
    length = cursor_u64 (section);
  unit->in = *section;
  cursor_bytes (section, length);
  if (section->overrun)
    return false;
  unit->in.size = section->offset;
  unit->version = cursor_u16 (&unit->in);
  return true;
}

/* The size of a form that is a plain number, or 0.  */
static unsigned
number_size (const struct dwarf_unit *unit, uint64_t form)
{
  switch (form)
    {
    case DW_FORM_data1:
    case DW_FORM_flag:
      return 1;
    case DW_FORM_data2:
      return 2;
    case DW_FORM_data4:
      return 4;
    case DW_FORM_data8:
      return 8;
    case DW_FORM_addr:
      return unit->in.word_size;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_sec_offset:
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
      return unit->offset_size;
    default:
      return 0;
    }
}

struct dwarf_value
dwarf_read_value (struct dwarf_unit *unit, uint64_t form)
{
  struct cursor *in = &unit->in;
  struct dwarf_value value = { .form = form };
  switch (form)
    {
    case DW_FORM_string:
      value.text = cursor_string (in);
      break;
    case DW_FORM_udata:
    case DW_FORM_sdata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
      value.number = cursor_uleb128 (in);
      break;
    case DW_FORM_block:
      cursor_bytes (in, cursor_uleb128 (in));
      break;
    case DW_FORM_data16:
      cursor_bytes (in, 16);
      break;
    default:
      if (number_size (unit, form))
        value.number = cursor_uint (in, number_size (unit, form));
      else
        in->overrun = true;
    }
  return value;
}

const char *
dwarf_path (struct dwarf *dwarf, const struct dwarf_value *value)
{
  if (value->text)
    return strnlen (value->text, PATH_MAX) < PATH_MAX ? value->text : "";
  if (value->form != DW_FORM_strp && value->form != DW_FORM_line_strp)
    return "";
  struct cursor strings = dwarf_section (
      dwarf, value->form == DW_FORM_strp ? DEBUG_STR : DEBUG_LINE_STR);
  cursor_seek (&strings, value->number);
  strings.size = min_u64 (strings.size, strings.offset + PATH_MAX);
  return cursor_string (&strings);
}

/* Read the next attribute of an abbreviation.  Fail after the last.  */
static bool
next_attribute (struct cursor *abbreviations, uint64_t *name, uint64_t *form)
{
  *name = cursor_uleb128 (abbreviations);
  *form = cursor_uleb128 (abbreviations);
  if (*form == DW_FORM_implicit_const)
    cursor_uleb128 (abbreviations);
  return *name != 0;
}

/* Move to the attributes of the abbreviation CODE.  */
static bool
find_abbreviation (struct cursor *abbreviations, uint64_t code)
{
  for (uint64_t each, name, form; (each = cursor_uleb128 (abbreviations));)
    {
      cursor_uleb128 (abbreviations); /* Tag.  */
      cursor_u8 (abbreviations);      /* Whether it has children.  */
      if (each == code)
        return true;
      while (next_attribute (abbreviations, &name, &form))
        continue;
    }
  return false;
}

/* Move to UNIT's first entry, and return the offset of its abbreviations.  */
static uint64_t
read_unit_header (struct dwarf_unit *unit)
{
  struct cursor *in = &unit->in;
  if (unit->version >= 5)
    {
      unsigned type = cursor_u8 (in);
      cursor_u8 (in); /* The size of an address.  */
      in->overrun |= type != DW_UT_compile && type != DW_UT_partial;
    }
  uint64_t offset = cursor_uint (in, unit->offset_size);
  if (unit->version < 5)
    in->word_size = cursor_u8 (in) == 8 ? 8 : 4;
  return offset;
}

static struct build_folder
read_build_folder (struct dwarf *dwarf, struct dwarf_unit *unit,
                   struct cursor *abbreviations)
{
  struct build_folder folder = { UINT64_MAX, "" };
  if (!find_abbreviation (abbreviations, cursor_uleb128 (&unit->in)))
    return folder;
  for (uint64_t name, form; next_attribute (abbreviations, &name, &form);)
    {
      if (form == DW_FORM_flag_present || form == DW_FORM_implicit_const)
        continue;
      struct dwarf_value value = dwarf_read_value (unit, form);
      if (unit->in.overrun)
        break;
      if (name == DW_AT_stmt_list)
        folder.table = value.number;
      else if (name == DW_AT_comp_dir)
        folder.path = dwarf_path (dwarf, &value);
    }
  return folder;
}

void
dwarf_read_build_folders (struct dwarf *dwarf, build_folder_list *folders)
{
  struct cursor info = dwarf_section (dwarf, DEBUG_INFO);
  struct cursor all = dwarf_section (dwarf, DEBUG_ABBREV);
  uint64_t scanned = 0;
  struct dwarf_unit unit;
  while (scanned <= SCAN_ALLOWANCE * (info.size + all.size)
         && dwarf_next_unit (&info, &unit))
    {
      struct cursor abbreviations = all;
      cursor_seek (&abbreviations, read_unit_header (&unit));
      size_t start = abbreviations.offset;
      struct build_folder folder
          = read_build_folder (dwarf, &unit, &abbreviations);
      scanned += abbreviations.offset - start;
      if (*folder.path)
        VECTOR_PUSH (folders, folder);
    }
  VECTOR_SORT (folders, table);
}
