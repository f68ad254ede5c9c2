#include "model/name_table.h"

#include "base/hash.h"

static hashval_t
hash_key (const void *pointer)
{
  const struct name_key *key = pointer;
  return (hashval_t)hash_bytes (key->ordinal, key->text, key->length);
}

static int
keys_are_equal (const void *left, const void *right)
{
  const struct name_key *a = left, *b = right;
  return a->length == b->length && a->ordinal == b->ordinal
         && memcmp (a->text, b->text, a->length) == 0;
}

void
name_table_deinit (struct name_table *table)
{
  if (table->by_key)
    htab_delete (table->by_key);
  free (table->names.items);
}

uint32_t
name_table_find (const struct name_table *table, const struct name_key *key)
{
  const struct numbered_name *name
      = table->by_key ? htab_find (table->by_key, key) : NULL;
  return name ? name->number : NO_NAME;
}

uint32_t
name_table_add (struct name_table *table, const struct name_key *key)
{
  if (!table->by_key)
    table->by_key
        = htab_create_alloc (0, hash_key, keys_are_equal, free, xcalloc, free);
  void **slot = htab_find_slot (table->by_key, key, INSERT);
  struct numbered_name *name = *slot;
  if (!name)
    {
      *slot = name = xmalloc (sizeof *name + key->length + 1);
      *(char *)mempcpy (name->text, key->text, key->length) = '\0';
      name->key = (struct name_key){ name->text, key->length, key->ordinal };
      name->number = (uint32_t)table->names.count;
      VECTOR_PUSH (&table->names, name);
    }
  return name->number;
}
