#include "convert/name_image.h"

#include "model/report.h"
#include "symbols/identity.h"

void
name_image_deinit (struct name_image *names)
{
  image_deinit (&names->image);
  name_table_deinit (&names->functions);
}

static void
start_image (struct image *image, const char *title, const struct stat *status)
{
  *image = (struct image){
    .path = xstrdup (title),
    .status = *status,
    .landmarks = { NO_ADDRESS, NO_ADDRESS, NO_ADDRESS, NO_ADDRESS },
  };
  image->status.st_mode |= S_IRUSR | S_IWUSR;
  VECTOR_PUSH (&image->sections,
               (struct section){ report_address (0), report_address (0),
                                 NO_ADDRESS, 1 });
}

/* Nobody may read the names who could not read each source.  */
static void
restrict_readers (struct stat *shared, const struct stat *status)
{
  shared->st_mode &= status->st_mode | S_IRWXU;
  if (shared->st_gid != status->st_gid && !(shared->st_mode & S_IROTH))
    shared->st_mode &= S_IRWXU;
}

void
name_image_add_source (struct name_image *names, const char *title,
                       const struct stat *source)
{
  if (!names->image.path)
    start_image (&names->image, title, source);
  restrict_readers (&names->image.status, source);
}

uint64_t
name_image_place (struct name_image *names, const struct name_key *key)
{
  struct image *image = &names->image;
  uint32_t number = name_table_add (&names->functions, key);
  struct function function
      = { .start = report_address (number),
          .end = report_address ((uint64_t)number + 1),
          .name = names->functions.names.items[number]->text,
          .kind = FUNCTION_DECLARED };
  if (number == image->functions.count)
    {
      VECTOR_PUSH (&image->functions, function);
      image->sections.items->end = function.end;
      identity_add (image, function.name, key->length + 1);
    }
  return function.start;
}
