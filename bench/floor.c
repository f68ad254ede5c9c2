/* The least that a converter on libbfd and libxml2 can do: load the symbols,
   read the profiles, create five files and copy the executable.
   Usage: floor OUTPUT EXE PROFILE...  */

#include <bfd.h>
#include <err.h>
#include <fcntl.h>
#include <libxml/parser.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static int
checked (long result, const char *what)
{
  if (result < 0)
    err (1, "%s", what);
  return (int)result;
}

static void
load_symbols (const char *path)
{
  bfd_init ();
  bfd *file = bfd_openr (path, NULL);
  if (!file || !bfd_check_format (file, bfd_object))
    errx (1, "%s: not an object file", path);
  asymbol **symbols
      = malloc ((size_t)checked (bfd_get_symtab_upper_bound (file), path));
  checked (bfd_canonicalize_symtab (file, symbols), path);
}

static void
read_profile (const char *path)
{
  static char buffer[1 << 16];
  int fd = checked (open (path, O_RDONLY), path);
  while (checked (read (fd, buffer, sizeof buffer), path) > 0)
    continue;
  close (fd);
}

static void
write_output (const char *folder, const char *exe)
{
  static const char *const names[]
      = { "log", "map", "frames", "clock", "counters" };
  checked (mkdir (folder, 0777), folder);
  int dir = checked (open (folder, O_RDONLY), folder);
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    {
      int fd = checked (openat (dir, names[i], O_WRONLY | O_CREAT, 0666),
                        names[i]);
      checked (write (fd, "\n", 1), names[i]);
      close (fd);
    }
  int from = checked (open (exe, O_RDONLY), exe);
  int to = checked (openat (dir, "copy", O_WRONLY | O_CREAT, 0666), "copy");
  while (checked (sendfile (to, from, NULL, 1 << 30), "copy") > 0)
    continue;
}

int
main (int argc, char **argv)
{
  if (argc < 4)
    errx (2, "usage: floor OUTPUT EXE PROFILE...");
  xmlInitParser ();
  load_symbols (argv[2]);
  for (int i = 3; i < argc; i++)
    read_profile (argv[i]);
  write_output (argv[1], argv[2]);
  return 0;
}
