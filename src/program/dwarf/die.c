#include "program/dwarf/die.h"

/* A longer chain of references is treated as a loop.  */
enum
{
  CHAIN_LIMIT = 16
};

bool
die_referred_to (Dwarf_Attribute *reference, Dwarf_Die *target)
{
  if (reference && reference->form == DW_FORM_ref_sup4)
    reference->form = DW_FORM_GNU_ref_alt;
  return dwarf_formref_die (reference, target) != NULL;
}

Dwarf_Attribute *
die_attribute (const Dwarf_Die *die, unsigned name, Dwarf_Attribute *result)
{
  Dwarf_Die each = *die;
  for (int steps = 0; steps < CHAIN_LIMIT; steps++)
    {
      if (dwarf_attr (&each, name, result))
        return result;
      if ((!dwarf_attr (&each, DW_AT_abstract_origin, result)
           && !dwarf_attr (&each, DW_AT_specification, result))
          || !die_referred_to (result, &each))
        break;
    }
  return NULL;
}

/* A zero byte ends each list of children, and the parent's sibling follows it.
   Asking libdw for that sibling would pass over the children a second time. */
static bool
leave_lists (struct die_walk *walk, unsigned char *next)
{
  Dwarf_CU *unit = walk->die.cu;
  for (;
       next && dwarf_die_addr_die (dwarf_cu_getdwarf (unit), next, &walk->die)
       && walk->die.cu == unit;
       next++)
    {
      if (*next)
        return true;
      if (--walk->depth == 0)
        break;
    }
  return false;
}

bool
die_walk_next (struct die_walk *walk, bool enter)
{
  Dwarf_Die next;
  if (enter && walk->depth < DIE_DEPTH_LIMIT
      && dwarf_child (&walk->die, &next) == 0)
    {
      *walk = (struct die_walk){ next, walk->depth + 1 };
      return true;
    }
  int result = walk->depth ? dwarf_siblingof (&walk->die, &next) : -1;
  if (result == 0)
    walk->die = next;
  return result == 0 || (result > 0 && leave_lists (walk, next.addr));
}
