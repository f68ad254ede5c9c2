/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Runs the statements on standard input, one at a time, in SQLite.  */

#include <sqlite3.h>
#include <stdio.h>

__attribute__ ((noinline)) sqlite3_stmt *
prepare (sqlite3 *database, const char **text)
{
  sqlite3_stmt *statement = NULL;
  sqlite3_prepare_v2 (database, *text, -1, &statement, text);
  return statement;
}

__attribute__ ((noinline)) void
print_rows (sqlite3_stmt *statement)
{
  while (sqlite3_step (statement) == SQLITE_ROW)
    printf ("%s\n", sqlite3_column_text (statement, 0));
}

int
main (void)
{
  static char script[1 << 16];
  const char *text = script;
  sqlite3 *database;
  if (!fread (script, 1, sizeof script - 1, stdin)
      || sqlite3_open (":memory:", &database) != SQLITE_OK)
    return 1;
  for (sqlite3_stmt *next; (next = prepare (database, &text));)
    {
      print_rows (next);
      sqlite3_finalize (next);
    }
  return sqlite3_close (database);
}
