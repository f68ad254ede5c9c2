/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The input is two tables, with a null byte between them, or one table that is
   compared with itself.  */

#include "report/export/comparison.h"

#include <math.h>

#include "fuzz.h"

static void
check_change (const struct change *change, bool is_same)
{
  REQUIRE (!isinf (change->difference) && isfinite (change->margin));
  REQUIRE (!change->is_significant
           || (!is_same && fabs (change->difference) > change->margin));
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  CLEANUP (name_cache_deinit) struct name_cache names = { 0 };
  CLEANUP (saved_table_deinit) struct saved_table a = { 0 };
  CLEANUP (saved_table_deinit) struct saved_table b = { 0 };
  CLEANUP (comparison_deinit) struct comparison comparison = { 0 };
  struct bytebuf before = { .data = (uint8_t *)data, .size = size };
  struct bytebuf after = before;
  uint8_t *separator = memchr (data, 0, size);
  if (separator)
    {
      before.size = (size_t)(separator - data);
      after.data = separator + 1;
      after.size = size - before.size - 1;
    }
  comparison_add (&comparison, BEFORE, "a", &a);
  comparison_add (&comparison, AFTER, "b", &b);
  struct error *err
      = saved_table_parse (&a, "a", &before, SAVED_WHOLE, &names);
  if (err || (err = saved_table_parse (&b, "b", &after, SAVED_WHOLE, &names))
      || (err = comparison_finish (&comparison, &names)))
    {
      error_free (err);
      return 0;
    }

  check_change (&comparison.total, !separator);
  VECTOR_FOR_EACH (function, &comparison.functions)
    {
      REQUIRE (function->key && function->name);
      check_change (&function->self, !separator);
    }
  CLEANUP (verdict_deinit) struct verdict verdict = { 0 };
  verdict_init (&verdict, &comparison, &names);
  verdict_gate (&verdict, &comparison, 5);
  REQUIRE (separator || verdict.status != GATE_FAILED);
  CLEANUP (bytebuf_deinit) struct bytebuf page = { 0 };
  comparison_write_page (&comparison, &verdict, &names, &page);
  return 0;
}
