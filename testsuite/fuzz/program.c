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

  CLEANUP (image_deinit) struct image image = { 0 };
  struct error *err = symbols_load (path, NULL, &image);
  if (!err)
    check_image (&image);
  REQUIRE (!err || has_prefix (err->message, path));
  error_free (err);
  return 0;
}
