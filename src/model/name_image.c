#include "model/name_image.h"

#include "base/file.h"
#include "base/hash.h"

void
name_image_deinit (struct name_image *names)
{
  image_deinit (&names->image);
  map_deinit (&names->functions);
}

static void
start_image (struct image *image, const char *title, const struct stat *status)
{
  *image = (struct image){
    .path = xstrdup (title),
    .status = *status,
    .landmarks = { NO_ADDRESS, NO_ADDRESS, NO_ADDRESS, NO_ADDRESS, 0, 0 },
  };
  image->status.st_mode |= S_IRUSR | S_IWUSR;
  VECTOR_PUSH (&image->sections,
               (struct section){ report_address (0), report_address (0),
                                 NO_ADDRESS, 1 });
}

void
name_image_add_source (struct name_image *names, const char *title,
                       const struct stat *source)
{
  if (!names->image.path)
    start_image (&names->image, title, source);
  /* Nobody may read the names who could not read each source.  */
  file_restrict_readers (&names->image.status, source);
}

void
name_image_add_program (struct name_image *names, const struct image *program,
                        const char *suffix)
{
  AUTO_FREE char *title = concat (lbasename (program->path), suffix, NULL);
  name_image_add_source (names, title, &program->status);
  image_restrict_readers (program, &names->image.status);
}

uint64_t
name_image_append (struct name_image *names, const char *name, uint64_t size)
{
  struct image *image = &names->image;
  uint64_t start = image->sections.items->end;
  VECTOR_PUSH (&image->functions, (struct function){ start, start + size, name,
                                                     FUNCTION_DECLARED, 0 });
  image->sections.items->end += size;
  image->identity = hash_bytes (image->identity, name, strlen (name) + 1);
  return start;
}

uint64_t
name_image_place (struct name_image *names, const char *key, size_t size)
{
  const struct map_entry *entry = map_insert (&names->functions, key, size);
  if (entry->number == names->image.functions.count)
    name_image_append (names, entry->key, REPORT_FUNCTION_SIZE);
  return report_address (entry->number);
}

static uint64_t
moved (uint64_t address, const uint64_t *starts)
{
  return address == ARC_FROM_OUTSIDE ? address
                                     : starts[report_function_at (address)]
                                           + address % REPORT_FUNCTION_SIZE;
}

void
name_image_add_report (struct name_image *names, struct recording *recording,
                       const struct stat *status)
{
  name_image_add_source (names, "gprof-report", status);

  const struct map *own = &recording->report.functions;
  AUTO_FREE uint64_t *starts = XNEWVEC (uint64_t, own->entries.count);
  VECTOR_FOR_EACH (name, &own->entries)
    starts[(*name)->number]
        = name_image_place (names, (*name)->key, (*name)->key_size);
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    VECTOR_FOR_EACH (bin, &histogram->bins)
      {
        bin->start = moved (bin->start, starts);
        bin->end = bin->start + 1;
      }
  VECTOR_FOR_EACH (arc, &recording->arcs)
    {
      arc->from = moved (arc->from, starts);
      arc->self = moved (arc->self, starts);
    }
  recording_normalise (recording);
}
