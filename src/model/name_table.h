/* Function names, numbered from 0 as they are added.  Different functions can
   have one name; their ordinals, which count from 0, tell them apart.  */

#ifndef GP_GMON_MODEL_NAME_TABLE_H
#define GP_GMON_MODEL_NAME_TABLE_H

#include "base/vector.h"

#define NO_NAME UINT32_MAX

/* In a look-up, TEXT need not end with a null byte.  In a table it does.  */
struct name_key
{
  const char *text;
  size_t length;
  uint32_t ordinal;
};

struct numbered_name
{
  struct name_key key;
  uint32_t number;
  char text[];
};

/* A zeroed table is empty.  */
struct name_table
{
  VECTOR (struct numbered_name *) names;
  htab_t by_key;
};

void name_table_deinit (struct name_table *table);

/* Return the number of KEY, or NO_NAME.  */
uint32_t name_table_find (const struct name_table *table,
                          const struct name_key *key);

/* Return the number of KEY, adding a copy if it is new.  */
uint32_t name_table_add (struct name_table *table, const struct name_key *key);

#endif
