/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a fuzz target needs.  A target is one C file that defines
   LLVMFuzzerTestOneInput.  Built without libFuzzer, it gets a main that runs
   it on each file named, which is how the tests replay corpus/NAME.  */

#ifndef GP_GMON_TESTSUITE_FUZZ_H
#define GP_GMON_TESTSUITE_FUZZ_H

#include "base/content.h"
#include "base/file.h"

int LLVMFuzzerTestOneInput (const uint8_t *data, size_t size);

/* libFuzzer keeps the input of an abort.  */
#define REQUIRE(condition)                                                    \
  ((condition) ? (void)0                                                      \
               : (fprintf (stderr, "%s:%d: not true: %s\n", __FILE__,         \
                           __LINE__, #condition),                             \
                  abort ()))

#ifndef WITH_LIBFUZZER
int
main (int argc, char **argv)
{
  for (int i = 1; i < argc; i++)
    {
      CLEANUP (bytebuf_deinit) struct bytebuf content = { 0 };
      struct stat status;
      printf ("run %s\n", argv[i]);
      fflush (stdout);
      REQUIRE (!content_read (argv[i], argv[i], &content, &status));

      /* With no bytes to spare, a sanitizer sees a read past the end.  */
      AUTO_FREE uint8_t *exact
          = xmemdup (content.data, content.size, content.size);
      LLVMFuzzerTestOneInput (exact, content.size);
    }
  return 0;
}
#endif

#endif
