/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The C library and a shared SQLite call back functions that the program also
   calls itself.  */

#include <sqlite3.h>
#include <stdlib.h>

enum
{
  COUNT = 400000,
  FIELDS = 8
};

static unsigned records[COUNT][FIELDS];
static volatile int sink;

__attribute__ ((noinline)) unsigned
digest (const unsigned *record)
{
  unsigned hash = 0;
  for (int i = 0; i < FIELDS; i++)
    hash = hash * 31 + record[i] % 1009;
  return hash;
}

__attribute__ ((noinline)) int
by_digest (const void *a, const void *b)
{
  unsigned first = digest (a), second = digest (b);
  return (first > second) - (first < second);
}

__attribute__ ((noinline)) void
sort_records (void)
{
  for (int i = 0; i < COUNT; i++)
    for (int field = 0; field < FIELDS; field++)
      records[i][field] = (unsigned)rand ();
  qsort (records, COUNT, sizeof *records, by_digest);
  sink = 0;
}

__attribute__ ((noinline)) void
check_ends (void)
{
  sink = by_digest (records[0], records[COUNT - 1]);
}

__attribute__ ((noinline)) int
on_row (void *data, int count, char **values, char **names)
{
  for (long n = atol (*values); n > 1; n = n % 2 ? 3 * n + 1 : n / 2)
    sink++;
  return data || !count || !names;
}

__attribute__ ((noinline)) void
run_query (void)
{
  sqlite3 *database;
  sqlite3_open (":memory:", &database);
  sqlite3_exec (database,
                "with recursive n(i) as (select 1 union all select i + 1 "
                "from n where i < 1000000) select i from n",
                on_row, NULL, NULL);
  sqlite3_close (database);
}

__attribute__ ((noinline)) void
add_default_row (void)
{
  sink = on_row (NULL, 1, (char *[]){ "27" }, (char *[]){ "i" });
}

int
main (void)
{
  sort_records ();
  check_ends ();
  run_query ();
  add_default_row ();
  return 0;
}
