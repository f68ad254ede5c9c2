/* Walks over DWARF entries, and the references between them.  */

#ifndef GP_GMON_PROGRAM_DWARF_DIE_H
#define GP_GMON_PROGRAM_DWARF_DIE_H

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/util.h"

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

#endif
