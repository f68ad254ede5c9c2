/* SPDX-License-Identifier: GPL-3.0-or-later */
/* GCC gives no linkage name to a function that only its own file can see, and
   the plain name lacks its scopes.  They are the entries around it.  An entry
   does not refer to its parent, so the search goes down from the unit.  */

#include "program/dwarf/debug_info.h"

enum
{
  NAME_LIMIT = 1 << 16,
  /* A longer chain of scopes and references is treated as a loop.  */
  SCOPE_LIMIT = 32
};

#define NO_LAMBDA UINT64_MAX

struct member
{
  uint64_t offset;
  uint64_t place; /* A lambda's line and column; otherwise NO_LAMBDA.  */
};

typedef VECTOR (struct member) member_list;

static bool
is_class (int tag)
{
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type
         || tag == DW_TAG_union_type;
}

/* A lambda's type has no name, and has a call operator.  */
static bool
is_lambda (Dwarf_Die *die)
{
  struct die_walk walk = { *die, 0 };
  if (!is_class (dwarf_tag (die)) || dwarf_diename (die))
    return false;
  for (const char *name; die_walk_next (&walk, !walk.depth);)
    if ((name = dwarf_diename (&walk.die)) && has_prefix (name, "operator()"))
      return true;
  return false;
}

static uint64_t
place_of (Dwarf_Die *die)
{
  int line = 0, column = 0;
  dwarf_decl_line (die, &line);
  dwarf_decl_column (die, &column);
  return (uint64_t)line << 32 | (uint32_t)column;
}

/* Lambdas are numbered from 1 in the order of the source, as in symbols, and
   entries are not in that order.  Return 0 for any other member.  */
static uint32_t
ordinal_of (const member_list *members, const struct member *member)
{
  uint32_t ordinal = 0;
  if (member->place != NO_LAMBDA)
    VECTOR_FOR_EACH (other, members)
      ordinal += other->place < member->place
                 || (other->place == member->place && other <= member);
  return ordinal;
}

/* Return the functions and scopes in SCOPE and its blocks, by offset.  */
static const member_list *
members_of (struct debug_info *info, const Dwarf_Die *scope)
{
  struct map_entry *entry
      = map_insert (&info->scopes, &scope->addr, sizeof scope->addr);
  if (entry->value)
    return entry->value;
  member_list *members = entry->value
      = ARENA_NEW (&info->file.scratch, member_list, 1);
  struct die_walk walk = { *scope, 0 };
  for (int tag = DW_TAG_lexical_block;
       die_walk_next (&walk, tag == DW_TAG_lexical_block);)
    if (is_class (tag = dwarf_tag (&walk.die)) || tag == DW_TAG_namespace
        || tag == DW_TAG_subprogram)
      VECTOR_PUSH (members, (struct member){ dwarf_dieoffset (&walk.die),
                                             is_lambda (&walk.die)
                                                 ? place_of (&walk.die)
                                                 : NO_LAMBDA });
  arena_keep (&info->file.scratch, members->items);
  return members;
}

/* Move DIE to the scope that holds it, and set ORDINAL to its place there.  */
static bool
move_to_scope (struct debug_info *info, Dwarf_Die *die, uint32_t *ordinal)
{
  uint64_t offset = dwarf_dieoffset (die);
  Dwarf_Die scope;
  bool found = dwarf_diecu (die, &scope, NULL, NULL);
  for (int depth = 0; found && depth < SCOPE_LIMIT; depth++)
    {
      const member_list *members = members_of (info, &scope);
      size_t rank = VECTOR_RANK (members, offset, offset);
      if (rank && members->items[rank - 1].offset == offset)
        {
          *ordinal = ordinal_of (members, &members->items[rank - 1]);
          *die = scope;
          return depth > 0;
        }
      found = rank
              && dwarf_offdie (dwarf_cu_getdwarf (die->cu),
                               members->items[rank - 1].offset, &scope);
    }
  return false;
}

/* A definition may stand apart from the scope that declares it.  */
static void
move_to_declaration (Dwarf_Die *die)
{
  Dwarf_Attribute link;
  for (int steps = 0; steps < SCOPE_LIMIT
                      && (dwarf_attr (die, DW_AT_abstract_origin, &link)
                          || dwarf_attr (die, DW_AT_specification, &link))
                      && die_referred_to (&link, die);)
    steps++;
}

static char *
name_of (Dwarf_Die *die, uint32_t ordinal)
{
  const char *name = dwarf_diename (die);
  if (name)
    return xstrndup (name, NAME_LIMIT);
  if (ordinal)
    return xasprintf ("{lambda#%u}", (unsigned)ordinal);
  return xstrdup (dwarf_tag (die) == DW_TAG_namespace ? "(anonymous namespace)"
                                                      : "{unnamed type}");
}

char *
scoped_name (struct debug_info *info, Dwarf_Die *function)
{
  Dwarf_Die die = *function;
  move_to_declaration (&die);
  const char *best = dwarf_file_function_name (function),
             *plain = dwarf_diename (&die);
  if (!best || !plain || strcmp (best, plain) != 0)
    return best ? xstrndup (best, NAME_LIMIT) : NULL;
  char *name = NULL;
  for (int depth = 0; depth < SCOPE_LIMIT; depth++)
    {
      Dwarf_Die inner = die;
      uint32_t ordinal = 0;
      bool has_scope = move_to_scope (info, &die, &ordinal);
      AUTO_FREE char *part = name_of (&inner, ordinal);
      name = reconcat (name, part, name ? "::" : NULL, name, NULL);
      /* A nested function of C or Fortran goes by its own name.  */
      bool is_nested = dwarf_tag (&inner) == DW_TAG_subprogram
                       && dwarf_tag (&die) == DW_TAG_subprogram;
      if (!has_scope || is_nested)
        break;
      move_to_declaration (&die);
    }
  return name;
}
