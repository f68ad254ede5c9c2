#include "symbols/symbols.h"

#include <pthread.h>

#include "base/file.h"
#include "symbols/elf_symbols.h"
#include "symbols/identity.h"
#include "symbols/plt.h"

static pthread_mutex_t libbfd_lock = PTHREAD_MUTEX_INITIALIZER;

static struct error *
load (const char *path, struct image *image)
{
  CLEANUP (object_deinit) struct object program = { 0 };
  AUTO_VECTOR label_list labels = { 0 };
  image->path = xstrdup (path);
  image->landmarks
      = (struct landmarks){ NO_ADDRESS, NO_ADDRESS, NO_ADDRESS, NO_ADDRESS };
  struct error *err = open_regular (path, &image->fd, &image->status);
  image->is_open = image->fd >= 0;
  if (err || (err = object_init (&program, path, image->fd, &image->status))
      || (err = object_describe (&program, image))
      || (err = identity_add_object (image, &program))
      || (err = elf_read_base (&program, image))
      || (err
          = elf_read_labels (&program, &program, SHT_SYMTAB, image, &labels)))
    return err;
  image->stripped = !labels.count;
  if ((image->stripped
       && (err
           = elf_read_labels (&program, &program, SHT_DYNSYM, image, &labels)))
      || (err = plt_read_labels (&program, image, &labels)))
    return err;
  labels_to_functions (&labels, image);
  return file_check_unchanged (image->fd, path, &image->status);
}

struct error *
symbols_load (const char *path, const char *symbols_path, struct image *image)
{
  if (symbols_path)
    return error_new ("%s: separate symbols are not supported", symbols_path);
  pthread_mutex_lock (&libbfd_lock);
  struct error *err = load (path, image);
  pthread_mutex_unlock (&libbfd_lock);
  return err;
}

struct error *
symbols_load_lines (struct image *image)
{
  image->lines.loaded = true;
  return NULL;
}

bool
symbols_is_program (const char *path)
{
  AUTO_CLOSE int fd = -1;
  struct stat status;
  struct header header;
  struct error *err = open_regular (path, &fd, &status);
  bool is_program = !err && !header_read (fd, &header);
  error_free (err);
  return is_program;
}
