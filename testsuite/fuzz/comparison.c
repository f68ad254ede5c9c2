/* The input is two tables, with a null byte between them, or one table that is
   compared with itself.  */

#include "report/export/comparison.h"

#include <math.h>

#include "fuzz.h"

static void
check_change (const struct change *change, bool is_same)
{
  REQUIRE (isfinite (change->difference) && isfinite (change->margin));
  REQUIRE (!change->is_significant
           || (!is_same && fabs (change->difference) > change->margin));
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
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
  struct error *err = comparison_read (&comparison, BEFORE, "a", &before);
  if (err || (err = comparison_read (&comparison, AFTER, "b", &after))
      || (err = comparison_finish (&comparison)))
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
  CLEANUP (text_list_deinit) text_list reasons = { 0 };
  comparison_find_regressions (&comparison, 0, &reasons);
  REQUIRE (separator || reasons.count == 0);
  CLEANUP (bytebuf_deinit) struct bytebuf page = { 0 };
  comparison_write_page (&comparison, &reasons, &page);
  return 0;
}
