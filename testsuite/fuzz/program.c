/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The input is an ELF or PE file, loaded as the program loads it.  */

#include <sys/mman.h>

#include "image.h"
#include "program/symbols.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  AUTO_CLOSE int fd = memfd_create ("program", 0);
  AUTO_FREE char *path = xasprintf ("/proc/self/fd/%d", fd);
  REQUIRE (write (fd, data, size) == (ssize_t)size);

  CLEANUP (program_deinit) struct program program = { 0 };
  program_init (&program);
  struct error *err = symbols_load (path, NULL, &program.image);
  if (!err)
    check_image (&program.image);
  REQUIRE (!err || has_prefix (err->message, path));
  error_free (err);
  return 0;
}
