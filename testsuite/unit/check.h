/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The little that a unit test needs.  A test program runs each of its tests
   with RUN, and prints a line for each that testsuite/run.py counts.  */

#ifndef GP_GMON_TESTSUITE_CHECK_H
#define GP_GMON_TESTSUITE_CHECK_H

#include <inttypes.h>

#include "base/error.h"
#include "base/util.h"

#define RUN(test) (printf ("run %s\n", #test), fflush (stdout), test ())

#define CHECK(condition)                                                      \
  check_equal (!!(condition), 1, #condition, __FILE__, __LINE__)
#define CHECK_EQUAL(actual, expected)                                         \
  check_equal ((uint64_t)(actual), (uint64_t)(expected), #actual, __FILE__,   \
               __LINE__)
#define CHECK_OK(call) check_error (call, NULL, __FILE__, __LINE__)

/* CALL must fail with a message that holds TEXT.  */
#define CHECK_FAILS(call, text) check_error (call, text, __FILE__, __LINE__)

static inline void
check_equal (uint64_t actual, uint64_t expected, const char *what,
             const char *file, int line)
{
  if (actual == expected)
    return;
  fprintf (stderr, "%s:%d: %s is %" PRIu64 ", not %" PRIu64 "\n", file, line,
           what, actual, expected);
  exit (1);
}

static inline void
check_error (struct error *err, const char *text, const char *file, int line)
{
  if (text ? !err || !strstr (err->message, text) : err != NULL)
    {
      fprintf (stderr, "%s:%d: got \"%s\", not \"%s\"\n", file, line,
               err ? err->message : "success", text ? text : "success");
      exit (1);
    }
  error_free (err);
}

/* A seeded number below LIMIT, the same on every machine.  */
static inline uint64_t
random_below (uint64_t *seed, uint64_t limit)
{
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (uint64_t)((uint128)(*seed ^ *seed >> 29) * limit >> 64);
}

#endif
