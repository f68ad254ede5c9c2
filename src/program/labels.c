/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "program/labels.h"

#include "base/hash.h"
#include "base/sort.h"

char *
names_join (struct image *image, const char *name, const char *suffix)
{
  return arena_keep (&image->arena, concat (name, suffix, NULL));
}

uint32_t
names_add_unit (struct image *image, const char *name)
{
  const char *copy = names_join (image, lbasename (name), "");
  VECTOR_PUSH (&image->unit_names, copy);
  return (uint32_t)image->unit_names.count;
}

void
identity_add (struct image *image, const void *bytes, size_t size)
{
  image->identity = hash_bytes (image->identity, bytes, size);
}

char *
pe_undecorate (char *name)
{
  if ((*name != '_' && *name != '@') || !name[1])
    return name;
  char *at = strrchr (name + 2, '@');
  if (at && at[1] && !at[1 + strspn (at + 1, "0123456789")])
    *at = '\0';
  return name + 1;
}

static const char *
without_underscores (const char *name)
{
  while (*name == '_')
    name++;
  return name;
}

void
label_note_landmark (const struct label *label, struct image *image)
{
  struct landmarks *marks = &image->landmarks;
  if (label->size)
    return;
  const char *stem = without_underscores (label->name);
  if (strcmp (stem, "etext") == 0
      && (stem == label->name || marks->etext == NO_ADDRESS))
    marks->etext = label->address;
  else if (strcmp (stem, "eprol") == 0)
    marks->startup_end = label->address;
  else if (strcmp (stem, "executable_start") == 0)
    marks->base = label->address;
}

static bool
is_equal (const char *a, const char *b)
{
  return strcmp (a, b) == 0;
}

static bool
matches_any (const char *name, bool (*matches) (const char *, const char *),
             const char *const *patterns)
{
  while (*patterns && !matches (name, *patterns))
    patterns++;
  return *patterns != NULL;
}

bool
label_is_marker (const struct label *label)
{
  /* These two may have underscores in front; the next must.  */
  static const char *const landmarks[] = { "etext", "eprol", NULL };
  static const char *const bounds[]
      = { "stext",      "text",         "ftext",      "sinittext",
          "einittext",  "text_start",   "text_end",   "executable_start",
          "ehdr_start", "text_start__", "text_end__", "tls_start__",
          "tls_end__",  "end__",        NULL };
  static const char *const prefixes[]
      = { "$",       ".L",       ".l_",           ".text",
          ".ctors",  ".dtors",   ".weak.",        "__start_",
          "__stop_", "___crt_x", "gcc2_compiled", NULL };
  if (label->size)
    return false;
  const char *name = label->name, *stem = without_underscores (name);
  return !*name || matches_any (stem, is_equal, landmarks)
         || (stem != name && matches_any (stem, is_equal, bounds))
         || matches_any (name, has_prefix, prefixes);
}

/* gprofng shows the shortest alias, and of those the first in byte order.  */
static bool
is_better_name (const char *name, const char *other)
{
  size_t length = strlen (other), own = strnlen (name, length + 1);
  return own != length ? own < length : strcmp (name, other) < 0;
}

static void
merge_alias (struct label *best, const struct label *alias)
{
  uint64_t size = max_u64 (best->size, alias->size);
  if (alias->rank > best->rank)
    *best = *alias;
  else if (alias->rank == best->rank)
    {
      if (is_better_name (alias->name, best->name))
        *best = *alias;
      best->size = size;
    }
}

void
labels_merge (label_list *labels)
{
  size_t kept = 0;
  VECTOR_SORT (labels, address);
  VECTOR_FOR_EACH (label, labels)
    if (kept && labels->items[kept - 1].address == label->address)
      merge_alias (&labels->items[kept - 1], label);
    else
      labels->items[kept++] = *label;
  labels->count = kept;
}

const struct label *
labels_find (const label_list *labels, uint64_t address)
{
  size_t rank = VECTOR_RANK (labels, address, address);
  const struct label *label = rank ? &labels->items[rank - 1] : NULL;
  return label && label->address == address ? label : NULL;
}

static enum function_kind
kind_of (const struct label *label)
{
  return label->rank == LABEL_STUB       ? FUNCTION_STUB
         : label->rank == LABEL_DECLARED ? FUNCTION_DECLARED
                                         : FUNCTION_INFERRED;
}

/* Whether LABEL is only a place within the function that OUTER starts.  */
static bool
is_inside (const struct label *label, const struct label *outer)
{
  return label->address - outer->address < outer->size
         && (label->rank < LABEL_DECLARED || label->rank < outer->rank);
}

void
labels_to_functions (label_list *labels, struct image *image)
{
  labels_merge (labels);
  VECTOR_RESERVE (&image->functions, labels->count);
  struct label last = { 0 };
  for (size_t i = 0; i < labels->count; i++)
    {
      struct label label = labels->items[i];
      const struct section *section = image_section_at (image, label.address);
      if (!section || is_inside (&label, &last))
        continue;
      if (image->functions.count)
        {
          struct function *before = VECTOR_LAST (&image->functions);
          before->end = min_u64 (before->end, label.address);
        }
      uint64_t room = section->end - label.address;
      label.size = min_u64 (label.size, room);
      struct function function
          = { label.address, label.address + (label.size ? label.size : room),
              label.name, kind_of (&label), label.unit };
      VECTOR_PUSH (&image->functions, function);
      last = label;
    }
}
