/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A file's debug information, opened with libdw whatever holds it: an ELF
   file, the sections of a PE file, or the ELF image that Open Watcom's linker
   appends to one.  One thread at a time may use it.  */

#ifndef GP_GMON_PROGRAM_DWARF_DWARF_FILE_H
#define GP_GMON_PROGRAM_DWARF_DWARF_FILE_H

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/bytebuf.h"
#include "base/cursor.h"
#include "model/image.h"

/* The sections that line tables are read from.  */
struct line_sections
{
  struct cursor tables, line_strings, strings;
};

struct dwarf_file
{
  const struct image *image;
  Dwarf *dwarf;      /* NULL if there is none that can be read.  */
  Dwarf *supplement; /* NULL unless we opened it.  */
  Elf *elf;
  struct bytebuf copy; /* What ELF reads, unless that is the file.  */
  struct line_sections lines;
  uint64_t bias;            /* Added to its addresses.  */
  VECTOR (Dwarf_Die) units; /* Those that may describe code.  */
  bool lacks_supplement;    /* The file to which dwz moved what is common.  */
  size_t damaged_units;     /* Left out of UNITS.  */
  struct map programs;      /* Its line tables, by their place.  */
  struct map *paths;    /* Numbers their files.  It is set by their reader.  */
  struct arena scratch; /* For whatever is of no use once it is closed.  */
};

/* Fill the zeroed FILE from where IMAGE's line source says.  Only a failure to
   read is an error; damage is not.  */
struct error *dwarf_file_open (struct dwarf_file *file,
                               const struct image *image);
void dwarf_file_deinit (struct dwarf_file *file);

/* DWARF is a file's own, or that of its supplement.  */
struct line_sections dwarf_line_sections (Dwarf *dwarf);

/* The image's address for one of FILE's.  */
static inline uint64_t
dwarf_file_address (const struct dwarf_file *file, uint64_t address)
{
  return target_code_address (&file->image->target, address + file->bias);
}

/* Set *TARGET to what REFERENCE, which may be NULL, refers to.  libdw's own
   function looks for the target of a DW_FORM_ref_sup4 in the wrong file.  */
bool die_referred_to (Dwarf_Attribute *reference, Dwarf_Die *target);

/* Like dwarf_attr_integrate: the attribute NAME of DIE, or else of its origin
   or its declaration.  */
Dwarf_Attribute *die_attribute (const Dwarf_Die *die, unsigned name,
                                Dwarf_Attribute *result);

/* Entries nested deeper than this are treated as damaged.  */
enum
{
  DIE_DEPTH_LIMIT = 256
};

/* Visits the entries under a root, each before its children.  Set DIE to the
   root and DEPTH to 0.  */
struct die_walk
{
  Dwarf_Die die;
  unsigned depth;
};

/* Move to the next entry, which is a child of the current one only if ENTER.
   Fail at the end.  */
bool die_walk_next (struct die_walk *walk, bool enter);

/* Set *ROOT to the entry that holds UNIT's children.  Fail if that is in a
   .dwo file that cannot be read.  */
bool dwarf_file_unit_root (Dwarf_Die *unit, Dwarf_Die *root);

/* Call VISIT for each function and label under ROOT.  Those inside types and
   other functions, which take far longer to reach, only if IS_THOROUGH.  */
void dwarf_file_visit_functions (Dwarf_Die *root, bool is_thorough,
                                 void (*visit) (void *state, Dwarf_Die *die),
                                 void *state);

/* Return the name of the function DIE, mangled if it has such a name, or
   NULL.  */
const char *dwarf_file_function_name (Dwarf_Die *die);

#endif
